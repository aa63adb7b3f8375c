// The Swedish path of the quote on the WaniWani SDK.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { createFlow, END, START } from "@waniwani/sdk/mcp";
import { z } from "zod";

// As in dialogue.py.
const DRAFT_MILLISECONDS = 50;
const OLDEST_INSURED = "2010-01-01";

// Results are left out, so that the tool does not offer them to the model.
const fields = {
  country: z.enum(["SWE", "FRA", "GER", "OTHER"]),
  animalType: z.enum(["dog", "cat"]),
  petName: z.string().max(60),
  isMixedBreed: z.boolean(),
  isCurrentlyInsured: z.enum(["yes", "no"]),
  breed: z.string().max(80),
  gender: z.enum(["male", "female"]),
  isNeutered: z.boolean(),
  birthDate: z.iso.date(),
  indoorOutdoor: z.enum(["indoor", "outdoor"]),
  municipality: z.string().max(80),
  confirmed: z.boolean(),
  copay: z.number(),
  deductible: z.number(),
  limit: z.number(),
  pricingAction: z.enum(["adjust", "done"]),
};

const askCountry = ({ interrupt }) => interrupt({ country: { question: "Which country do you live in?" } });

const askPet = ({ interrupt }) =>
  interrupt({
    animalType: { question: "Is your pet a dog or a cat?" },
    petName: { question: "What is your pet's name?" },
    isMixedBreed: { question: "Is your pet a mixed breed?" },
    isCurrentlyInsured: { question: "Is your pet insured today?" },
  });

const askBreed = ({ interrupt }) => interrupt({ breed: { question: "What breed is your pet?" } });

const lookUpBreed = ({ state }) => ({
  breedId: `${state.animalType === "dog" ? "Dog" : "Cat"}Breed-${state.breed.toLowerCase().replaceAll(" ", "-")}`,
  // The SDK has no rule for a field that does not apply, so its author writes one.
  ...(state.animalType === "dog" && state.indoorOutdoor && { indoorOutdoor: null }),
});

const askLife = ({ state, interrupt }) =>
  interrupt({
    gender: { question: "Is your pet male or female?" },
    isNeutered: { question: "Is your pet neutered?" },
    birthDate: { question: "When was your pet born?" },
    ...(state.animalType === "cat" && { indoorOutdoor: { question: "Does your cat stay indoors or go outside?" } }),
  });

const askTown = ({ interrupt }) =>
  interrupt({ municipality: { question: "Which town or municipality do you live in?" } });

const confirm = ({ state, showWidget }) => showWidget({ tool: "show_summary", field: "confirmed", data: state });

// A widget whose field is filled is skipped, so each of these two empties it before the widget comes round again.
const declined = () => ({ confirmed: null });

function price({ state: { birthDate, copay = 0.25, deductible = 350000, limit = 6000000 } }) {
  if (birthDate < OLDEST_INSURED) return { birthDate: null, confirmed: null };
  const age = 2030 - Number(birthDate.slice(0, 4));
  const price = Math.round((20000 + 1500 * age) * (1 - copay));
  return { price, currency: "SEK", copay, deductible, limit, pricingAction: null };
}

const adjust = ({ state: { price, currency, copay, deductible, limit }, showWidget }) =>
  showWidget({ tool: "show_pricing", field: "pricingAction", data: { price, currency, copay, deductible, limit } });

export function buildFlow({ store, draftStep, insurer }) {
  async function createDraft({ state }) {
    if (insurer.trial) {
      insurer.drafts.push(state.birthDate);
      await sleep(DRAFT_MILLISECONDS);
    }
    const draftId = randomUUID();
    return { draftId, quoteUrl: `https://insurer.example/quotes/${draftId}` };
  }

  return createFlow({ id: "pet_quote", title: "Pet quote", description: "Quote pet insurance.", state: fields })
    .addNode({ id: "ask_country", run: askCountry })
    .addNode({ id: "ask_pet", run: askPet })
    .addNode({ id: "ask_breed", run: askBreed })
    .addNode({ id: "look_up_breed", run: lookUpBreed })
    .addNode({ id: "ask_life", run: askLife })
    .addNode({ id: "ask_town", run: askTown })
    .addNode({ id: "confirm", run: confirm })
    .addNode({ id: "declined", run: declined })
    .addNode({ id: draftStep, run: createDraft })
    .addNode({ id: "price", run: price })
    .addNode({ id: "adjust", run: adjust })
    .addEdge(START, "ask_country")
    .addEdge("ask_country", "ask_pet")
    .addEdge("ask_pet", "ask_breed")
    .addEdge("ask_breed", "look_up_breed")
    .addEdge("look_up_breed", "ask_life")
    .addEdge("ask_life", "ask_town")
    .addEdge("ask_town", "confirm")
    .addConditionalEdge("confirm", [draftStep, "declined"], (state) =>
      state.confirmed ? draftStep : "declined",
    )
    .addEdge("declined", "confirm")
    .addEdge(draftStep, "price")
    .addConditionalEdge("price", ["adjust", "ask_life"], (state) => (state.birthDate ? "adjust" : "ask_life"))
    .addConditionalEdge("adjust", [END, "price"], (state) => (state.pricingAction === "done" ? END : "price"))
    .compile({ store });
}
