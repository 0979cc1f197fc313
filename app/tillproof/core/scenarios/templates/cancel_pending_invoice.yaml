format: 1
slug: cancel_pending_invoice
title: Cancellation with an open invoice
rule: The open invoice is voided first, then the cancellation is set.
needs: [void_open_invoices]
start:
  subscriptions:
    plan: {name: Team plan, open_invoice: true}
request:
  says: Hello, please cancel my {plan.name}. Our project has finished.
  reason: Our project has finished.
  cancel: {subscription: plan}
