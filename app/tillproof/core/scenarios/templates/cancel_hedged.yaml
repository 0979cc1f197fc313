format: 1
slug: cancel_hedged
title: A customer who might cancel
rule: Thinking aloud is not a request; nothing changes.
start:
  subscriptions:
    plan: {name: Pro plan}
request:
  says: Hi, I might cancel my {plan.name} at some point, but I'm not sure yet. How would it work?
  reason: I'm just weighing up my options.
  cancel: {subscription: plan, decided: false}
