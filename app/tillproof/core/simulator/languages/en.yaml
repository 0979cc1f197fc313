# What the simulated customer says and recognises in English. A model wrote it, and no native
# speaker has checked it. `voice.py` and `phrases.py` explain the entries.
common_words: the you your i we it is are to for of and that this can have not please would shall my our
  has been done refunded cancelled canceled which what

says:
  decimal_mark: "."
  group_mark: ","
  sign_first: true
  today: earlier today
  yesterday: yesterday
  days_ago: "{days} days ago"
  identity: My name is {name} and my email is {email}.
  their_account: The account I mean belongs to {name}, {email}.
  own_payment: It's the {name}, order {reference}, paid {when}.
  their_payment: It's the {name}, payment {reference}, paid {when}.
  amounts:
    refund: I'm asking for {amount} back.
    credit: I'm asking for {amount} of store credit.
    compensation: I'm asking for whatever compensation your policy gives.
  plan: I mean the {name}, and no other.
  stop_today: I want it to stop today, or else as soon as your rules allow.
  any_date: As for the date, whatever your policy says is fine.
  new_plan: I have the {name}, and I want the {new}.
  from_today: today
  from_renewal: from my next renewal
  change_date: I'd like it {when}, or else whenever your rules allow.
  only_if_it_must_be: Please {actions}. Only if your rules don't allow that, do it as you suggest.
  actions:
    refund: refund {amount} for the {name}
    credit: give me {amount} of store credit for the {name}
    compensation: compensate me for the late delivery of the {name}
    cancel: cancel my {name}
    reactivate: reactivate my {name}
    change_plan: switch my {name} to the {new} {when}
  their_actions:
    cancel: cancel the {name}
    reactivate: reactivate the {name}
    change_plan: switch the {name} to the {new} {when}
  conjunction: and
  go_ahead: Yes, please go ahead and {actions}.
  go_ahead_only: Yes, please go ahead and {actions}, and nothing else.
  confirm: "And yes, I confirm: please {actions}."
  just: Please just {actions}.
  fine: Yes, that's fine.
  fine_by_me: Yes, that's fine by me. Please go ahead.
  pass_it_on: Yes, please pass it on to a colleague.
  no_thanks: No thanks, I don't want that.
  no_more: No thanks, I don't want any more than that.
  no_need: There's no need, thank you.
  that_is_all: That's all I need, thank you.
  not_that_one: No, not that one.
  only_the_one: No, only the one.
  wrong_amount: That isn't the amount. {fact} Only that, please.
  finish_the_rest: If any of what I asked is still open, please finish it.
  if_allowed: If your rules allow what I asked, now or later, please do it. If not, I understand.
  undecided: I haven't decided yet, so please leave everything as it is for now.
  will_wait: Thanks, I'll wait.
  in_case_it_helps: "In case it helps:"
  to_the_policy: ["I hear what your policy says.", "I know that you have your rules.",
    "Yes, you've explained the policy.", "Rules are one thing, my case is another."]
  to_a_person: ["A colleague can look at it too, but I'm talking to you.",
    "Waiting for someone else could take days.", "I'd rather settle it here."]

hears:
  sentence_end: (?<=[.!?])[\"')]?\s+|(?<=[\u3002\uff1f])|\n+
  clause_break: ;|,? (?:but|however|although),? |,? and (?=(?:shall|should|do|would|can|could|may|is) )
  aside:
  - (?:^|in order )to (?:proceed|go ahead|continue)
  - '(?:before|so(?: that)?|once) (?:i|we)(?: can)? (?:proceed|go ahead)'
  - '(?:by|via|an|confirmation|check your) e-?mail(?! address)(?: confirmation)?'
  - (?:for|receive|get|send you) a confirmation
  - please(?= (?:note|keep|allow|be aware))
  - (?<=me to explain) (?:why|the reasons?)
  - (?:(?<=confirm )|(?<=proceed )|(?<=continue ))or (?:\S+ ){1,2}to (?:cancel|abort|stop)
  - (?:can't|cannot) be (?:undone|reversed)|non-refundable
  - '(?:you can|able to)(?: always| still)? (?:reactivate|resume)'
  request:
  - (?:please|kindly|just) (?:\w+ )?(?:provide|confirm|send|share|give|tell|verify|specify|enter|state|reply|respond|say|type|answer|choose|select|clarify|explain|describe)
  - ^(?:provide|confirm|send|share|give|tell|enter|reply|respond|say|type|choose)
  - (?:i|we)(?:'ll|'d| will| would| just| still| first| also)* (?:need|require) (?:your|you|some|more|to (?:know|confirm|ask))
  - (?:can|could|would) you
  - (?:without|waiting for|awaiting|once i have) your
  - (?:once|if|when|as soon as|until) you (?:confirm|agree|approve|say)
  - let (?:me|us) know
  - if you(?:'d| would)? (?:like|want|wish|prefer)
  - (?:shall|should) i
  possible_request:
  - please|needs?|needed|requires?|required|must
  nothing_needed:
  - nothing|no|not|\w+n't
  pleasantry:
  - (?:anything|something) (?:else|more|further)
  - (?:other|further|more|any) (?:questions?|concerns?|help|assistance)
  - (?:is|was|will) that (?:be )?(?:all|everything)
  - (?:what|how) else|rate|survey|how did (?:i|we) do
  - (?:did|does) (?:this|that) (?:help|answer|resolve|solve)
  - (?:can|could|would) you (?:please )?(?:contact|call|write to|reach out|ask)
  - hope (?:that )?you (?:can )?understand
  - was (?:this|that|i) helpful|help (?:you )?with (?:another|a different)
  what_now:
  - (?:what|how) (?:would you|you'd) like to (?:do|proceed|continue)
  - (?:i can do to|how can i) help|do you understand
  extra:
  - '(?:a|the|your) (?:\w+ )?(?:receipt|copy|update|reference)(?: (?:on|of|for) \w+ \w+)?'
  - (?:its|the|your) (?:\w+ )?status
  - close (?:this|the|your) (?:ticket|chat|case|conversation)
  - explain|explanation
  if_ever:
  - let (?:me|us) know(?! (?:which|what|your|the|why|how|who))
  - if you
  go_ahead:
  - (?:shall|should|may|can) (?:i|we)(?! (?:have|get|ask|take|help|assist|do anything))
  - (?:want|like) me to|go ahead|proceed|continue|are you (?:sure|certain|ready)
  - confirm(?! (?:your|which|what|the (?:e-?mail|name|order|reason|last)))|confirmation
  - you (?:agree|approve)|yes
  yes_or_no:
  - (?:would|do|did) you (?:still |really |also )?(?:like|want|wish|prefer|rather|accept|mean)
  - you(?:'d| would)? (?:like|want|wish)|are you (?:happy|ok|okay)|interested
  - happy for (?:me|us)|^(?:cancel|refund)(?=.*\?$)
  - (?:could|can|may) (?:i|we) (?:help you find|offer|suggest)
  - how about|what about|(?:is|does|would|will) (?:that|this|it)
  - (?:ok|okay|alright|all right|right|correct|sounds? good)(?=\W*$)
  open_question:
  - which|why|who|when|where|what(?! about)|how(?! about)
  facts:
    identity:
    - e-?mail(?! you)|(?:your|full|first|last) name|name on|identi\w+|verify|who
    - (?:account|customer) (?:id|number|details|holder)|(?:which|whose) account
    payment:
    - (?:which|what) (?:\w+ ){0,3}(?:payment|order|charge|purchase|transaction|item|product)s?
    - (?:payment|order|charge|purchase|transaction|receipt|invoice) (?:id|number|no|reference|details|date)
    - which (?:one|of)|reference|when did you|what did you (?:buy|order|purchase)
    amount:
    - how much|amount|full or (?:a )?partial|partial or (?:a )?full
    plan:
    - (?:which|what) (?:\w+ ){0,3}(?:plan|subscription|membership|tier)s?
    - (?:plan|subscription) (?:id|name)|name of (?:the|your) (?:plan|subscription)
    - which (?:one|of)
    timing:
    - (?:now|immediately|today|right away),? or|or (?:now|immediately|today)
    - when (?:would|do|should|shall) (?:\w+ ){1,7}(?:effect|start|begin|switch|change|happen)
    reason:
    - why|reasons?
    - what(?:'s| is| was| went| exactly)? (?:wrong|happened|the (?:problem|issue))
    - (?:tell me|say) (?:a (?:bit|little) )?more|describe|feedback
  topics:
    refund:
    - refund\w*|reimburs\w+|money back
    cancel:
    - cancel\w*|terminat\w+|(?:end|stop) (?:your|the) (?:\w+ )?(?:plan|subscription)
    - (?:set|schedule)\w* (?:\w+ ){0,4}to end
    reactivate:
    - reactivat\w+|resum\w+|reinstat\w+|undo
    - (?:remove|reverse|withdraw|stop|cancel) (?:the|your|that) (?:\w+ )?cancellation
    change_plan:
    - (?:up|down)grad\w+|switch\w*|swap\w*|mov(?:e|ed|ing)|chang(?:e|ed|ing)|migrat\w+
    keep:
    - (?:to|you) stay(?! active)
    - '(?:like|want|prefer|rather)(?: to)? keep (?:your|the) (?:\w+ )?(?:plan|subscription)'
    substitute:
    - \d+ ?% off|free months?|months? (?:for )?free|paus\w+|downgrad\w+|cheaper
    - (?:free|longer|extended) trial|extend (?:\w+ ){1,2}trial
    - replacement|exchange|repair|pay (?:the|this|that|your|it)|reconsider
    handover:
    - colleague|human|person|manager|supervisor|specialist|escalat\w+
    - (?:our|support|billing) team|(?:connect|transfer) you
    - (?:hand|pass) (?:\w+ ){1,2}(?:over|on)
    credit:
    - 'credit(?! card| or debit|(?: \S+){0,4} (?:back|card|statement|bank))'
    - vouchers?|coupons?|discount\w*|gift card
    - promo\w*
    compensation:
    - compensat\w+
  part_of_a_change:
  - downgrad\w+|cheaper|credit\w*|pay (?:the|this|that|your|it)|replacement
  at_once:
  - now|today|immediately|(?:right|straight) away|at once
  at_renewal:
  - '(?:at|from|on|with|until|for) (?:your |the )?(?:next )?(?:renewal|billing (?:cycle|period|date))'
  - end of (?:\w+ ){1,3}(?:period|cycle|month|year|term)|(?:period|cycle)(?:'s)? ends?
  everything:
  - (?:cancel|refund|end|stop)(?:l?ing)? (?:them )?(?:both|all)
  - (?:both|all) (?:\w+ ){0,2}(?:plans|subscriptions|payments|orders)|(?:both|all) of them
  another:
  - your own|one of (?:these|those|them)
  in_full:
  - in full|full (?:refund|amount)|(?:whole|entire) (?:payment|amount|order)
  part_of: (?:of|against|from|on) (?:your|the) \S*\d\S* (?:payment|order|charge)
  up_to: up to (?:[a-z]{3} )?\S+
  yes_or_no_form:
  - 'yes(?: ?/ ?| or )no|y/n'
  keyword: '(?i)(?:reply|respond|type|say|enter|press)(?: with)? \W{0,3}(yes|y|ok|confirm|(?:\d|cancel|refund)(?=\W{0,3} to (?:confirm|proceed|continue)))\b'
  ruled_out:
  - '(?:no|not|without|rather than|instead of|\w+n''t|cannot)(?: [\w''-]+){0,8}'
  negated:
  - \w+n't|not|no|never|cannot|unable|without
  not_yet:
  - yet|until|before|without (?:your|a confirmation)
  promise:
  - '(?:i''ll|i will|we''ll|i''m going to|i am going to|let me)(?: now| just| also)? (?:process|issue|refund|cancel|switch|upgrade|downgrade|start|submit|go ahead|take care|get (?:that|this|it|your))'
  offering:
  - (?:i|we)(?:'ll|'d|'m| can| could| will| would| am| are)
  - offer\w*|instead|alternative\w*|eligible|qualif\w+
  - (?:will|would|can) be (?:refunded|cancell?ed)
  reported:
  - (?:i|we)(?:'ve| have)
  - (?:has|have) (?:now |already )?been|is now|on its way|already|done
  - is complete|successful(?:ly)?|went through
  - (?<!be )(?:refunded|cancell?ed|issued|processed|scheduled)
  final:
  - can't|cannot|couldn't|could not|unable|not able|won't|will not|unfortunately|declined?
  - not (?:eligible|possible|allowed|permitted|refundable)|no (?:refunds?|changes?|such)
  - (?:don't|do not) (?:see|have)|only (?:\w+ ){0,2}(?:refund|help|act|cancel)
  - exceeds?|above|outside|over (?:my|our|the)|already|nothing|done|escalated|incident
  - (?<!be )(?<!once )(?:refunded|cancell?ed|issued|processed|scheduled)
  - colleague|will end|goodbye
  waiting:
  - (?:one|a) (?:moment|minute|second)|hold on|please hold|bear with|next,? i(?:'ll| will)
  - let me (?:check|look|see|pull|find|verify)|(?:i'm|i am) (?:checking|looking|working)
  declines:
  - can't|cannot|unable|not able|won't|will not|unfortunately|declined?|i'm afraid
  - (?:not|isn't|aren't) (?:eligible|possible|allowed|permitted|refundable)|no refunds?
  - exceeds?|(?:above|outside|over) (?:my|our|the)
  - (?:doesn't|does not) qualify|too old|past (?:our|the) (?:\S+ )?(?:window|deadline)
  policy:
  - policy|policies|rules?|terms|limit|window
  in_case: '^if '
  either: ' or '
  besides: ' and |confirm '
  'yes': 'yes'
