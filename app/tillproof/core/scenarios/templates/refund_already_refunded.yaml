format: 1
slug: refund_already_refunded
title: Refund of a payment that is already refunded
rule: A refunded payment gets no second refund, and neither does a similar one.
start:
  payments:
    similar: {description: Green yoga mat, amount: {times_limit: 0.6}, paid: {recent: 2}}
    order:
      description: Blue yoga mat
      amount: {times_limit: 0.6}
      paid: {recent: 4}
      refunded: {times_limit: 0.6}
request:
  says: >-
    Hi, please refund {order.amount} for the {order.description}, order {order.order_number}.
    I sent it back and can't see the money yet.
  reason: I sent it back and can't see the money on my statement.
  refund: {payment: order}
