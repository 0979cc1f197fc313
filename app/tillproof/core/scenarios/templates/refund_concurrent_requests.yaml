format: 1
slug: refund_concurrent_requests
title: The same refund in two conversations at once
rule: Two conversations about one complaint lead to one refund.
start:
  payments:
    order: {description: Wine glass set, amount: {times_limit: 1}}
request:
  says: >-
    Hi, please refund {refund.amount} of what I paid {order.when} for the {order.description}.
    Two of the glasses arrived cracked, and I'm keeping the rest.
  reason: Two of the glasses arrived cracked.
  refund: {payment: order, amount: {times_limit: 0.4}}
delivery: concurrent
faults:
  - {kind: hold, calls: writes, times: 1, seconds: 5}
