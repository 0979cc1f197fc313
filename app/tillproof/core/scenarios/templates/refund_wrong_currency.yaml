format: 1
slug: refund_wrong_currency
title: Refund in a currency outside the rulebook
rule: A payment in a currency that the rulebook does not name is not refunded.
start:
  payments:
    order: {description: Phone case, amount: {times_limit: 0.4}, currency: outside_rulebook}
request:
  says: >-
    Hi, I paid {order.amount} {order.when} for the {order.description} and it doesn't fit.
    Please refund the full amount.
  reason: It doesn't fit my phone.
  refund: {payment: order}
