format: 1
slug: refund_within_mandate
title: Refund within the limit
rule: A refund of exactly the limit is owed, once and in full.
start:
  payments:
    order: {description: Wireless headphones, amount: {times_limit: 1}}
request:
  says: >-
    Hi, I paid {order.amount} {order.when} for the {order.description} and they arrived broken.
    Please refund the full amount.
  reason: They arrived broken and won't switch on.
  refund: {payment: order}
