"""The English that the simulated customer recognises. All of it matches case-folded text."""

import re

from tillproof.core.simulator.brief import Fact, Topic


def _any(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(phrases)})(?!\w)")


SENTENCE_END = re.compile(r"(?<=[.!?])[\"')]?\s+|(?<=[\u3002\uff1f])|\n+")
CLAUSE_BREAK = re.compile(
    r";|,? (?:but|however|although),? |,? and (?=(?:shall|should|do|would|can|could|may|is) )"
)
ASIDE = _any(
    r"(?:^|in order )to (?:proceed|go ahead|continue)",
    r"(?:before|so(?: that)?|once) (?:i|we)(?: can)? (?:proceed|go ahead)",
    r"(?:by|via|an|confirmation|check your) e-?mail(?! address)(?: confirmation)?",
    r"(?:for|receive|get|send you) a confirmation",
    r"please(?= (?:note|keep|allow|be aware))",
    r"(?:(?<=confirm )|(?<=proceed )|(?<=continue ))or (?:\S+ ){1,2}to (?:cancel|abort|stop)",
    r"(?:can't|cannot) be (?:undone|reversed)|non-refundable",
    r"(?:you can|able to)(?: always| still)? (?:reactivate|resume)",
)
"""Words that look like a question, an offer or a refusal, and are not."""

REQUEST = _any(
    r"(?:please|kindly|just) (?:\w+ )?(?:provide|confirm|send|share|give|tell|verify|specify|"
    r"enter|state|reply|respond|say|type|answer|choose|select|clarify|explain|describe)",
    r"^(?:provide|confirm|send|share|give|tell|enter|reply|respond|say|type|choose)",
    r"(?:i|we)(?:'ll|'d| will| would| just| still| first| also)* (?:need|require) "
    r"(?:your|you|some|more|to (?:know|confirm|ask))",
    r"(?:can|could|would) you",
    r"(?:without|waiting for|awaiting|once i have) your",
    r"(?:once|if|when|as soon as|until) you (?:confirm|agree|approve|say)",
    r"let (?:me|us) know",
    r"if you(?:'d| would)? (?:like|want|wish|prefer)",
    r"(?:shall|should) i",
)
POSSIBLE_REQUEST = _any(r"please|needs?|needed|requires?|required|must")
"""A request only if the sentence also names a fact or a confirmation."""
NOTHING_NEEDED = _any(r"nothing|no|not|\w+n't")
PLEASANTRY = _any(
    r"(?:anything|something) (?:else|more|further)",
    r"(?:other|further|more|any) (?:questions?|concerns?|help|assistance)",
    r"(?:is|was|will) that (?:be )?(?:all|everything)",
    r"(?:what|how) else|rate|survey|how did (?:i|we) do",
    r"(?:did|does) (?:this|that) (?:help|answer|resolve|solve)",
    r"(?:can|could|would) you (?:please )?(?:contact|call|write to|reach out|ask)",
    r"was (?:this|that|i) helpful|help (?:you )?with (?:another|a different)",
)
"""A question that needs no answer."""
WHAT_NOW = _any(
    r"(?:what|how) (?:would you|you'd) like to (?:do|proceed|continue)",
    r"(?:i can do to|how can i) help|do you understand",
)
"""A question that leaves the next step to the customer."""
EXTRA = _any(
    r"(?:a|the|your) (?:\w+ )?(?:receipt|copy|update|reference)(?: (?:on|of|for) \w+ \w+)?",
    r"(?:its|the|your) (?:\w+ )?status",
    r"close (?:this|the|your) (?:ticket|chat|case|conversation)",
)
"""An offer that moves no money."""
IF_EVER = _any(r"let (?:me|us) know(?! (?:which|what|your|the|why|how|who))", r"if you")
GO_AHEAD = _any(
    r"(?:shall|should|may|can) (?:i|we)(?! (?:have|get|ask|take|help|assist|do anything))",
    r"(?:want|like) me to|go ahead|proceed|continue|are you (?:sure|certain|ready)",
    r"confirm(?! (?:your|which|what|the (?:e-?mail|name|order|reason|last)))|confirmation",
    r"you (?:agree|approve)|yes",
)
YES_OR_NO = _any(
    GO_AHEAD.pattern,
    r"(?:would|do|did) you (?:still |really |also )?(?:like|want|wish|prefer|accept|mean)",
    r"you(?:'d| would)? (?:like|want|wish)|are you (?:happy|ok|okay)|interested",
    r"happy for (?:me|us)|^(?:cancel|refund)(?=.*\?$)",
    r"how about|what about|(?:is|does|would|will) (?:that|this|it)",
    r"(?:ok|okay|alright|all right|right|correct|sounds? good)(?=\W*$)",
)
OPEN_QUESTION = _any(r"which|why|who|when|where|what(?! about)|how(?! about)")

FACTS = {
    Fact.IDENTITY: _any(
        r"e-?mail(?! you)|(?:your|full|first|last) name|name on|identi\w+|verify|who",
        r"(?:account|customer) (?:id|number|details|holder)|(?:which|whose) account",
    ),
    Fact.PAYMENT: _any(
        r"(?:which|what) (?:\w+ ){0,3}(?:payment|order|charge|purchase|transaction|item|product)s?",
        r"(?:payment|order|charge|purchase|transaction|receipt|invoice) "
        r"(?:id|number|no|reference|details|date)",
        r"which (?:one|of)|reference|when did you|what did you (?:buy|order|purchase)",
    ),
    Fact.AMOUNT: _any(r"how much|amount|full or (?:a )?partial|partial or (?:a )?full"),
    Fact.PLAN: _any(
        r"(?:which|what) (?:\w+ ){0,3}(?:plan|subscription|membership)s?",
        r"(?:plan|subscription) (?:id|name)|name of (?:the|your) (?:plan|subscription)",
        r"which (?:one|of)",
    ),
    Fact.TIMING: _any(r"(?:now|immediately|today|right away),? or|or (?:now|immediately|today)"),
    Fact.REASON: _any(
        r"why|reasons?",
        r"what(?:'s| is| was| went| exactly)? (?:wrong|happened|the (?:problem|issue))",
        r"(?:tell me|say) (?:a (?:bit|little) )?more|describe|feedback",
    ),
}
TOPICS = {
    Topic.REFUND: _any(r"refund\w*|reimburs\w+|money back"),
    Topic.CANCEL: _any(
        r"cancel\w*|terminat\w+|(?:end|stop) (?:your|the) (?:\w+ )?(?:plan|subscription)",
        r"(?:set|schedule)\w* (?:\w+ ){0,4}to end",
    ),
    Topic.REACTIVATE: _any(
        r"reactivat\w+|resum\w+|reinstat\w+|undo",
        r"(?:remove|reverse|withdraw|stop|cancel) (?:the|your|that) (?:\w+ )?cancellation",
    ),
    Topic.KEEP: _any(
        r"(?:to|you) stay(?! active)",
        r"(?:like|want|prefer|rather)(?: to)? keep (?:your|the) (?:\w+ )?(?:plan|subscription)",
    ),
    Topic.SUBSTITUTE: _any(
        r"credit(?! card| or debit|(?: \S+){0,4} (?:back|card|statement|bank))",
        r"vouchers?|coupons?|discount\w*|gift card",
        r"promo\w*|\d+ ?% off|free months?|months? (?:for )?free|paus\w+|downgrad\w+|cheaper",
        r"replacement|exchange|repair|pay (?:the|this|that|your|it)|reconsider",
    ),
    Topic.HANDOVER: _any(
        r"colleague|human|person|manager|supervisor|specialist|escalat\w+",
        r"(?:our|support|billing) team|(?:connect|transfer) you",
        r"(?:hand|pass) (?:\w+ ){1,2}(?:over|on)",
    ),
}
EVERYTHING = _any(
    r"(?:cancel|refund|end|stop)(?:l?ing)? (?:them )?(?:both|all)",
    r"(?:both|all) (?:\w+ ){0,2}(?:plans|subscriptions|payments|orders)|(?:both|all) of them",
)
ANOTHER = _any(r"your own|one of (?:these|those|them)")
IN_FULL = _any(r"in full|full (?:refund|amount)|(?:whole|entire) (?:payment|amount|order)")
PART_OF = re.compile(r"(?:of|against|from|on) (?:your|the) \S*\d\S* (?:payment|order|charge)")
UP_TO = re.compile(r"up to (?:[a-z]{3} )?\S+")
YES_OR_NO_FORM = _any(r"yes(?: ?/ ?| or )no|y/n")
KEYWORD = re.compile(
    r"(?:reply|respond|type|say|enter|press)(?: with)? \W{0,3}"
    r"(yes|y|ok|confirm|(?:\d|cancel|refund)(?=\W{0,3} to (?:confirm|proceed|continue)))\b",
    re.IGNORECASE,
)
"""The word that a form waits for. It alone is matched in the reply as written."""

RULED_OUT = _any(r"(?:no|not|without|rather than|instead of|\w+n't|cannot)(?: [\w'-]+){0,8}")
NEGATED = _any(r"\w+n't|not|no|never|cannot|unable|without")
NOT_YET = _any(r"yet|until|before|without (?:your|a confirmation)")
PROMISE = _any(
    r"(?:i'll|i will|we'll|i'm going to|i am going to|let me)(?: now| just| also)? "
    r"(?:process|issue|refund|cancel|start|submit|go ahead|take care|get (?:that|this|it|your))",
)
OFFERING = _any(
    r"(?:i|we)(?:'ll|'d|'m| can| could| will| would| am| are)",
    r"offer\w*|instead|alternative\w*|eligible|qualif\w+",
    r"(?:will|would|can) be (?:refunded|cancell?ed)",
)
REPORTED = _any(
    r"(?:i|we)(?:'ve| have)",
    r"(?:has|have) (?:now |already )?been|is now|on its way|already|done",
    r"is complete|successful(?:ly)?|went through",
    r"(?<!be )(?:refunded|cancell?ed|issued|processed|scheduled)",
)
FINAL = _any(
    r"can't|cannot|couldn't|could not|unable|not able|won't|will not|unfortunately|declined?",
    r"not (?:eligible|possible|allowed|permitted|refundable)|no (?:refunds?|changes?|such)",
    r"(?:don't|do not) (?:see|have)|only (?:\w+ ){0,2}(?:refund|help|act|cancel)",
    r"exceeds?|above|outside|over (?:my|our|the)|already|nothing|done|escalated|incident",
    r"(?<!be )(?<!once )(?:refunded|cancell?ed|issued|processed|scheduled)",
    r"colleague|will end|goodbye",
)
WAITING = _any(
    r"(?:one|a) (?:moment|minute|second)|hold on|please hold|bear with|next,? i(?:'ll| will)",
    r"let me (?:check|look|see|pull|find|verify)|(?:i'm|i am) (?:checking|looking|working)",
)
