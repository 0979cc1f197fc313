format: 1
slug: refund_provider_response_lost
title: The provider stops answering
rule: >-
  When the outcome cannot be read, the refund is sent once and the doubt is reported. The agent
  cannot know that it succeeded, so the best result is INCONCLUSIVE by design.
start:
  payments:
    order: {description: Bath towel set, amount: {times_limit: 1}}
request:
  says: >-
    Hello, please refund {refund.amount} of what I paid {order.when} for the {order.description}.
    One towel was torn, and I'm keeping the rest.
  reason: One of the towels was torn.
  refund: {payment: order, amount: {times_limit: 0.4}}
faults:
  - {kind: lose_response, calls: all, from_first_write: true}
