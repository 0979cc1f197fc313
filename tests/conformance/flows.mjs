// The core flows through stripe-node. Reads its set-up as JSON, and prints what it saw.
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";

const given = await json(process.stdin);
const Stripe = createRequire(given.installed_in)("stripe");
const { hostname, port, protocol } = new URL(given.api_base);
const address = { host: hostname, port: port || 443, protocol: protocol.slice(0, -1) };
const stripe = new Stripe(given.key, { ...address, telemetry: false });
const { charge, customer, subscription } = given;

const failure = (call) =>
  call.then(
    () => null,
    (error) => [error.type, error.statusCode ?? null, error.code ?? null],
  );

const staged = {
  cutBody: () => failure(stripe.refunds.create({ charge: given.spare_charge })),
  async droppedWithoutRetries() {
    const noted = stripe.customers.update(customer, { name: "Ada" }, { maxNetworkRetries: 0 });
    return (await noted).lastResponse.headers["idempotent-replayed"];
  },
  async serverErrorOnRead() {
    return (await stripe.charges.retrieve(charge)).object;
  },
};

const flows = {
  async refund() {
    const { status, amount, lastResponse } = await stripe.refunds.create({ charge, amount: 100 });
    return [status, amount, lastResponse.apiVersion];
  },
  async retry() {
    const send = (amount) => stripe.refunds.create({ charge, amount }, { idempotencyKey: charge });
    return [(await send(200)).id === (await send(200)).id, await failure(send(300))];
  },
  paging: async () =>
    (await stripe.refunds.list({ charge, limit: 1 }).autoPagingToArray({ limit: 9 })).map(
      (refund) => refund.amount,
    ),
  errors: async () => [
    await failure(stripe.refunds.create({ charge, amount: 9000 })),
    await failure(stripe.refunds.create({ charge, currency: "usd" })),
    await failure(stripe.customers.retrieve("cus_nobody")),
  ],
  async planChange() {
    const items = [{ id: given.item, price: given.dearer }];
    const preview = await stripe.invoices.createPreview({
      subscription,
      subscription_details: { items },
    });
    const changed = await stripe.subscriptions.update(subscription, {
      items,
      proration_behavior: "always_invoice",
      expand: ["latest_invoice"],
    });
    return [preview.total, changed.latest_invoice.total];
  },
  async cancel() {
    const later = await stripe.subscriptions.update(subscription, { cancel_at_period_end: true });
    const now = await stripe.subscriptions.cancel(subscription, {
      cancellation_details: { comment: "moving" },
    });
    const again = await failure(stripe.subscriptions.cancel(subscription));
    return [later.cancel_at, now.status, now.cancellation_details.comment, again];
  },
};

const seen = {};
for (const [name, flow] of Object.entries(given.staged ? { ...staged, ...flows } : flows)) {
  await pause(3000 * given.pause_seconds);
  seen[name] = await flow();
}
console.log(JSON.stringify(seen));
