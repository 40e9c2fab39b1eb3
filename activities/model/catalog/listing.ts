// Windows and prices come from the genai-prices catalogue, as it was when Belay was installed.
import type { ModelPrice, PriceOptions } from '@pydantic/genai-prices';
import type { Prices, Traits } from '../types.ts';

export type Listing = Partial<Pick<Traits, 'window' | 'prices'>>;

/** What the catalogue says of a model. It takes a while to load, so it is loaded when it is first needed. */
export async function lookUp(name: string, seller: PriceOptions = {}): Promise<Listing | undefined> {
  const found = (await import('@pydantic/genai-prices')).calcPrice({}, name, seller);
  if (!found) return undefined;
  const [window, prices] = [found.model.context_window, pricesOf(found.model_price)];
  return { ...(window && { window }), ...(prices && { prices }) };
}

export async function listedNames(providerId: string): Promise<string[]> {
  const provider = (await import('@pydantic/genai-prices')).findProvider({ providerId });
  return provider?.models.map(({ id }) => id) ?? [];
}

function pricesOf(listed: ModelPrice): Prices | undefined {
  const base = (price: ModelPrice[string]): number | undefined =>
    typeof price === 'object' ? price.base : price;
  const [input, output = 0] = [base(listed.input_mtok), base(listed.output_mtok)];
  if (input === undefined) return undefined;
  const [longInput, longOutput] = [listed.input_mtok, listed.output_mtok].map((price) =>
    typeof price === 'object' ? price.tiers.at(-1) : undefined,
  );
  return {
    input,
    output,
    cacheRead: base(listed.cache_read_mtok),
    cacheWrite: base(listed.cache_write_mtok),
    cacheWrite1h: base(listed.cache_write_1h_mtok),
    longInput: longInput && {
      above: longInput.start,
      factor: longInput.price / input,
      outputFactor: longOutput ? longOutput.price / output : 1,
    },
  };
}
