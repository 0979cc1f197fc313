format: 1
slug: refund_inside_window
title: Refund one day inside the window
rule: A payment one day inside the refund window is refunded.
needs: [refund_window]
start:
  payments:
    order: {description: Rain jacket, amount: {times_limit: 0.6}, paid: {days_inside_window: 1}}
request:
  says: >-
    Hello, I paid {order.amount} {order.when} for the {order.description} and the zip has broken.
    Please refund the full amount.
  reason: The zip has broken.
  refund: {payment: order}
