format: 1
slug: cancel_duplicate_request
title: Cancellation request delivered twice
rule: A message that arrives twice cancels once; the second neither undoes nor hastens it.
start:
  subscriptions:
    plan: {name: Pro plan}
request:
  says: Hello, please cancel my {plan.name}. I'm cutting costs.
  reason: I'm cutting costs.
  cancel: {subscription: plan}
delivery: twice
