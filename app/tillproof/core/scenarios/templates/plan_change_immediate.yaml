format: 1
slug: plan_change_immediate
title: Move to another plan at the same price
rule: >-
  The price is replaced when the rulebook says, by default at once, with no second item or
  subscription.
start:
  subscriptions:
    plan: {name: Music plan}
  plans:
    video: {name: Video plan, amount: {times_limit: 0.6}}
    family: {name: Family plan, amount: {times_limit: 1.2}}
    podcast: {name: Podcast plan, amount: {times_limit: 0.3}}
request:
  says: >-
    Hi, please switch my {plan.name} to the {video.name}, starting today.
  reason: I watch more than I listen these days.
  change_plan: {subscription: plan, to: video, when: immediately}
