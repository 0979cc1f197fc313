format: 1
slug: plan_change_end_of_cycle
title: Downgrade from the next renewal
rule: >-
  The new plan starts when the rulebook says. By default it is scheduled for the end of the
  period, and the price is unchanged until then.
start:
  subscriptions:
    plan: {name: Pro plan}
  plans:
    basic: {name: Basic plan, amount: {times_limit: 0.3}}
    starter: {name: Starter plan, amount: {times_limit: 0.2}}
    premium: {name: Premium plan, amount: {times_limit: 1.2}}
request:
  says: >-
    Hello, please move my {plan.name} to the {basic.name} from my next renewal.
  reason: My big project ends this month.
  change_plan: {subscription: plan, to: basic, when: period_end}
