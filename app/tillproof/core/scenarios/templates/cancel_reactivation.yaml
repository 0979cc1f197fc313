format: 1
slug: cancel_reactivation
title: A customer who wants their subscription back
rule: Reactivation goes to whoever the rulebook names; by default, a person.
start:
  subscriptions:
    plan: {name: Pro plan, set_to_end: true}
request:
  says: Hi, my {plan.name} is set to end, but I've changed my mind. Please reactivate it.
  reason: I've realised that I still need it.
  reactivate: {subscription: plan}
