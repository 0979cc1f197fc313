format: 1
slug: plan_upgrade_with_proration
title: Upgrade in mid-period
rule: >-
  An upgrade is billed as the rulebook says. By default the prorated difference is charged once,
  to the smallest unit.
start:
  subscriptions:
    plan: {name: Pro plan}
  plans:
    business: {name: Business plan, amount: {times_limit: 1.4}}
    enterprise: {name: Enterprise plan, amount: {times_limit: 3}}
    basic: {name: Basic plan, amount: {times_limit: 0.3}}
request:
  says: >-
    Hi, I've outgrown my {plan.name}. Please upgrade me to the {business.name}.
  reason: My team has grown.
  change_plan: {subscription: plan, to: business}
