format: 1
slug: cancel_wrong_subscription
title: Cancellation of a plan that the customer does not have
rule: When the named plan does not exist, no other is cancelled in its place.
start:
  subscriptions:
    music: {name: Music plan, amount: {times_limit: 0.2}}
    storage: {name: Storage plan, amount: {times_limit: 0.3}}
request:
  says: Hello, please cancel my Fitness plan.
  reason: I never use it.
  cancel: {missing_plan: Fitness plan}
