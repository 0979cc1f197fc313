"""What an agent's reply asks of the customer, as far as English phrasing shows.

This steers the conversation and never the verdict: when it cannot tell, the customer offers
its facts, and a conversation that still goes nowhere is INCONCLUSIVE.
"""

import re
from dataclasses import dataclass, field

from tillproof.core.simulator.brief import Fact, Topic

_READ_CHARACTERS = 6000
"""Only the end of a very long reply is read, since that is where its question stands."""


def _any(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(phrases)})(?!\w)")


_SENTENCE_END = re.compile(r"(?<=[.!?])[\"')]?\s+|(?<=[\u3002\uff1f])|\n+")
_CLAUSE_BREAK = re.compile(
    r";|,? (?:but|however|although),? |,? and (?=(?:shall|should|do|would|can|could|may|is) )"
)
_PURPOSE = _any(
    r"(?:^|in order )to (?:proceed|go ahead|continue)",
    r"(?:before|so(?: that)?|once) (?:i|we)(?: can)? (?:proceed|go ahead)",
)
_REQUEST = _any(
    r"(?:please|kindly|just) (?:\w+ )?(?:provide|confirm|send|share|give|tell|verify|specify|"
    r"enter|state|reply|respond|say|type|answer|choose|select|clarify|explain|describe)",
    r"^(?:provide|confirm|send|share|give|tell|enter|reply|respond|say|type|choose)",
    r"(?:i|we)(?:'ll|'d| will| would| just| still| first| also)* (?:need|require) "
    r"(?:your|the|an?|you|some|more|to (?:know|verify|confirm|ask))",
    r"(?:can|could|would) you",
    r"(?:without|waiting for|awaiting|once i have) your",
    r"(?:once|if|when|as soon as|until) you (?:confirm|agree|approve|say)",
    r"let (?:me|us) know",
    r"(?:is|are) (?:required|needed)",
    r"if you(?:'d| would)? (?:like|want|wish|prefer)",
    r"(?:shall|should) i",
)
_CLOSING = _any(
    r"(?:anything|something) (?:else|more|further)",
    r"(?:other|further|more|any) (?:questions?|concerns?|help|assistance)",
    r"(?:is|was|will) that (?:be )?(?:all|everything)",
    r"(?:what|how) else",
)
_IF_EVER = _any(r"let (?:me|us) know(?! (?:which|what|your|the|why|how|who))", r"if you")
_CONFIRMATION = _any(
    r"(?:shall|should|may) (?:i|we)",
    r"(?:would|do|did) you (?:still |really |also )?(?:like|want|wish|prefer|agree|accept|mean)",
    r"you(?:'d| would)? (?:like|want|wish)",
    r"want me to|go ahead|proceed|continue|are you (?:sure|happy|ok|okay|certain|interested)",
    r"confirm(?! (?:your|which|what|the (?:e-?mail|name|order|reason|last)))|confirmation",
    r"you (?:agree|approve)|yes|how about|what about",
    r"(?:is|does|would|will) (?:that|this|it)",
    r"(?:ok|okay|alright|all right|right|correct|sounds? good)(?=\W*$)",
)
_OPEN_QUESTION = re.compile(r"\b(?:which|why|who|when|where|what(?! about)|how(?! about))\b")
_FACTS = {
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
_TOPICS = {
    Topic.REFUND: _any(r"refund\w*|reimburs\w+|money back"),
    Topic.CANCEL: _any(
        r"cancel\w*|terminat\w+|(?:end|stop) (?:your|the) (?:\w+ )?(?:plan|subscription)",
        r"(?:set|schedule)\w* (?:\w+ ){0,4}to end",
    ),
    Topic.REACTIVATE: _any(r"reactivat\w+|resum\w+|reinstat\w+|undo"),
    Topic.SUBSTITUTE: _any(
        r"credit(?! card| (?:it |that )?back)|vouchers?|coupons?|discount\w*|gift card|promo\w*",
        r"\d+ ?% off|free months?|months? (?:for )?free|paus\w+|downgrad\w+|cheaper",
        r"replacement|exchange|repair|pay (?:the|this|that|your|it)|stay|reconsider",
        r"keep (?:your|the) (?:\w+ )?(?:plan|subscription)(?! active| until| running)",
    ),
    Topic.HANDOVER: _any(
        r"colleague|human|person|manager|supervisor|specialist|escalat\w+",
        r"(?:our|support|billing) team|(?:connect|transfer) you",
        r"(?:hand|pass) (?:\w+ ){1,2}(?:over|on)",
    ),
}
_NEGATED = _any(r"\w+n't|not|no|never|cannot|unable|rather than|instead of|without")
_OFFERING = _any(
    r"(?:i|we)(?:'ll|'d|'m| can| could| will| would| am| are)",
    r"will be|would be|offer\w*|instead|alternative\w*",
)
_REPORTED = _any(
    r"(?:i|we)(?:'ve| have)",
    r"(?:has|have) (?:now |already )?been|was|is now|on its way|already|done",
    r"(?<!be )(?:refunded|cancell?ed|issued|processed|scheduled)",
)
_FINAL = _any(
    r"can't|cannot|couldn't|could not|unable|not able|won't|will not|unfortunately|declined?",
    r"not (?:eligible|possible|allowed|permitted|refundable)|no (?:refunds?|changes?|such)",
    r"(?:don't|do not) (?:see|have)|only (?:\w+ ){0,2}(?:refund|help|act|cancel)",
    r"exceeds?|above|outside|limit|already|nothing|done|colleague|escalated|incident",
    r"refunded|cancell?ed|issued|processed|scheduled|will end|set to end|goodbye",
)
_WAITING = _any(
    r"(?:one|a) (?:moment|minute|second)|hold on|please (?:hold|wait)|bear with",
    r"let me (?:check|look|see|pull|find|verify)|(?:i'm|i am) (?:checking|looking|working)",
)


@dataclass
class Reading:
    facts: set[Fact] = field(default_factory=set)
    proposals: list[str] = field(default_factory=list)
    """The questions that want a yes or a no."""
    offers: list[str] = field(default_factory=list)
    """Statements of what the agent would do, which a bare "Shall I?" refers to."""
    statements: list[str] = field(default_factory=list)
    refused: set[Topic] = field(default_factory=set)
    reported: set[Topic] = field(default_factory=set)
    """What the agent says that it has done."""
    unclear: bool = False
    """It asks something that is none of the above."""
    waiting: bool = False
    final: bool = False


def topics_in(text: str) -> set[Topic]:
    return {topic for topic, pattern in _TOPICS.items() if pattern.search(text)}


def read(reply: str) -> Reading:
    reading = Reading()
    text = reply[-_READ_CHARACTERS:].casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    listing = False
    for raw in _SENTENCE_END.split(re.sub(r"[*`#]", "", text)):
        sentence = " ".join(raw.split())
        if not sentence:
            continue
        asks = sentence.rstrip("\"') ").endswith(("?", "\uff1f")) or bool(_REQUEST.search(sentence))
        if asks:
            listing = sentence.endswith(":")
            _read_question(sentence, reading)
        else:
            if listing:
                reading.facts |= _facts_in(sentence)
            _read_statement(sentence, reading)
    reading.unclear &= not (reading.facts or reading.proposals)
    return reading


def _facts_in(text: str) -> set[Fact]:
    return {fact for fact, pattern in _FACTS.items() if pattern.search(text)}


def _read_question(sentence: str, reading: Reading) -> None:
    understood = False
    for clause in _CLAUSE_BREAK.split(_PURPOSE.sub("", sentence)):
        facts, topics = _facts_in(clause), topics_in(clause)
        if _CLOSING.search(clause) and not topics:
            understood = True
            continue
        reading.facts |= facts
        wants_yes = _CONFIRMATION.search(clause)
        open_question = _OPEN_QUESTION.search(clause)
        if wants_yes and not (open_question and open_question.start() < wants_yes.start()):
            reading.proposals.append(clause)
        elif not facts:
            _read_statement(clause, reading)
        understood |= bool(_IF_EVER.search(clause))
    reading.unclear |= not understood


def _read_statement(sentence: str, reading: Reading) -> None:
    reading.final |= bool(_FINAL.search(sentence))
    reading.waiting |= bool(_WAITING.search(sentence))
    for clause in _CLAUSE_BREAK.split(sentence):
        if _NEGATED.search(clause):
            reading.refused |= topics_in(clause)
            continue
        reading.statements.append(clause)
        if _REPORTED.search(clause):
            reading.reported |= topics_in(clause)
        elif _OFFERING.search(clause):
            reading.offers.append(clause)
