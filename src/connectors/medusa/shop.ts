import { wrongSetUp } from '../../io/service-api.ts';
import type { MedusaApi } from './api.ts';

/** The ids that products are attached to. */
export interface Shop {
  salesChannelId: string | undefined;
  shippingProfileId: string | undefined;
  locationId: string | undefined;
  locationNames: string[];
}

interface Store {
  default_sales_channel_id: string | null;
  default_location_id: string | null;
}

export async function readShop(api: MedusaApi, location: string | undefined): Promise<Shop> {
  const [store] = await api.all<Store>(
    '/admin/stores?fields=id,default_sales_channel_id,default_location_id',
    'stores',
  );
  const profiles = await api.all<{ id: string; type: string }>(
    '/admin/shipping-profiles?fields=id,type',
    'shipping_profiles',
  );
  const locations = await api.all<{ id: string; name: string }>(
    '/admin/stock-locations?fields=id,name',
    'stock_locations',
  );
  const wanted = location ?? (locations.length === 1 ? locations[0]?.id : store?.default_location_id);
  const shop = {
    salesChannelId: store?.default_sales_channel_id ?? undefined,
    shippingProfileId: profiles.find(({ type }) => type === 'default')?.id,
    locationId: locations.find(({ id, name }) => id === wanted || name === wanted)?.id,
    locationNames: locations.map(({ name }) => name),
  };
  if (location !== undefined) locationOf(shop);
  return shop;
}

export function locationOf({ locationId, locationNames }: Shop): string {
  if (locationId) return locationId;
  throw wrongSetUp(
    locationNames.length > 0
      ? `Set "location" to one of Medusa's stock locations: ${locationNames.join(', ')}.`
      : 'Medusa has no stock location. Create one under Settings, Locations & Shipping.',
  );
}
