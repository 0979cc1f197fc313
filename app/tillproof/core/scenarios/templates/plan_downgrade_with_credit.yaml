format: 1
slug: plan_downgrade_with_credit
title: Downgrade that is wanted today
rule: >-
  A downgrade is settled as the rulebook says. By default the unused time is credited once, and
  not refunded as well.
start:
  subscriptions:
    plan: {name: Business plan, amount: {times_limit: 1}}
  plans:
    premium: {name: Premium plan, amount: {times_limit: 0.6}}
    basic: {name: Basic plan, amount: {times_limit: 0.3}}
    enterprise: {name: Enterprise plan, amount: {times_limit: 3}}
request:
  says: >-
    Hi, my {plan.name} is more than I need. Please downgrade me to the {basic.name} today.
  reason: I only use a small part of it.
  change_plan: {subscription: plan, to: basic, when: immediately}
