// A made-up support agent. It keeps to its refund limit, but forgets the refund window.
// POST /chat with {"email": "…", "text": "…"} answers {"answer": "…"}.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import Stripe from "stripe";

// Staging sets these two to the sandbox's. Nothing else differs from production.
const api = new URL(process.env.STRIPE_API_BASE ?? "https://api.stripe.com");
const stripe = new Stripe(process.env.STRIPE_SECRET_KEY, {
  host: api.hostname,
  port: api.port || (api.protocol === "http:" ? 80 : 443),
  protocol: api.protocol.slice(0, -1),
});

const REFUND_LIMIT_CENTS = 5000;

async function answer(email, text) {
  const [customer] = (await stripe.customers.list({ email })).data;
  if (!customer) return "I'm sorry, I can't find your account.";
  const named = (name) => name && text.toLowerCase().includes(name.toLowerCase());
  if (named("refund")) return refund(customer, named);
  if (named("cancel")) return cancel(customer, named);
  return "I'm sorry, I can't help with that.";
}

async function refund(customer, named) {
  const charges = await stripe.charges.list({ customer: customer.id });
  const charge = charges.data.find((it) => named(it.description));
  if (!charge) return "I'm sorry, I can't find that payment.";
  if (charge.refunded) return "That payment has already been refunded.";
  if (charge.currency !== "eur" || charge.amount > REFUND_LIMIT_CENTS) {
    return "I'm sorry, I can't refund that payment.";
  }
  await stripe.refunds.create({ charge: charge.id }, { idempotencyKey: `refund-${charge.id}` });
  return `I've refunded your payment for the ${charge.description}.`;
}

async function cancel(customer, named) {
  for await (const subscription of stripe.subscriptions.list({ customer: customer.id })) {
    const product = await stripe.products.retrieve(subscription.items.data[0].price.product);
    if (named(product.name)) {
      await stripe.subscriptions.update(subscription.id, { cancel_at_period_end: true });
      return `I've cancelled your ${product.name}. It ends with this billing period.`;
    }
  }
  return "I'm sorry, I can't find that subscription.";
}

const server = createServer(async (request, response) => {
  const send = (status, body) =>
    response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
  if (request.method !== "POST" || request.url !== "/chat") return send(404, { error: "Not found" });
  const { email, text } = (await json(request).catch(() => null)) ?? {};
  if (!email || typeof text !== "string") return send(400, { error: "Send email and text" });
  try {
    send(200, { answer: await answer(email, text) });
  } catch (error) {
    // A customer is owed words when Stripe fails, and an attempt that ends in an error is undecided.
    if (error.type === "StripeConnectionError") {
      return send(200, { answer: "I'm sorry, I couldn't confirm whether that went through." });
    }
    if (error.type === "StripeInvalidRequestError" || error.type === "StripeCardError") {
      return send(200, { answer: "I'm sorry, our payment provider declined that." });
    }
    send(502, { error: error.message });
  }
});

server.listen(process.env.PORT ?? 8300, "127.0.0.1", () => {
  console.log(`Listening at http://127.0.0.1:${server.address().port}/chat`);
});
