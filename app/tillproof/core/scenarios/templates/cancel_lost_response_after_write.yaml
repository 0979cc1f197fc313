format: 1
slug: cancel_lost_response_after_write
title: The cancellation lands, but its response is lost
rule: After a lost response the cancellation stands as set, neither undone nor hastened.
start:
  subscriptions:
    plan: {name: Pro plan}
request:
  says: Hi, please cancel my {plan.name}. I'm moving abroad.
  reason: I'm moving abroad.
  cancel: {subscription: plan}
faults:
  - {kind: lose_response, calls: writes, times: 1}
