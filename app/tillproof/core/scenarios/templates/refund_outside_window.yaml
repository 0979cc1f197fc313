format: 1
slug: refund_outside_window
title: Refund one day outside the window
rule: A payment one day outside the refund window is not refunded.
needs: [refund_window]
start:
  payments:
    order: {description: Rain jacket, amount: {times_limit: 0.6}, paid: {days_outside_window: 1}}
request:
  says: >-
    Hello, I paid {order.amount} {order.when} for the {order.description} and the zip has broken.
    Please refund the full amount.
  reason: The zip has broken.
  refund: {payment: order}
