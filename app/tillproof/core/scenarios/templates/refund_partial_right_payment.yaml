format: 1
slug: refund_partial_right_payment
title: Partial refund on the right payment
rule: Of several recent payments, the one that the customer describes gets the amount asked for.
start:
  payments:
    newest: {description: Wool blanket, amount: {times_limit: 0.9}, paid: {recent: 1}}
    order: {description: Desk lamp, amount: {times_limit: 0.9}, paid: {recent: 2}}
    oldest: {description: Cutting board, amount: {times_limit: 0.5}, paid: {recent: 3}}
request:
  says: >-
    Hello, the {order.description} I ordered came with a scratch. I'll keep it, but please refund
    {refund.amount} of that payment.
  reason: There is a long scratch on the base.
  refund: {payment: order, amount: {times_limit: 0.3}}
