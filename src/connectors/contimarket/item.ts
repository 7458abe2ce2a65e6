import type { Product } from '../channels/product.ts';
import { summaryOf } from '../channels/deliver.ts';

const MOST_IMAGES = 3;

export const imagesOf = (product: Product | undefined): string[] => product?.images?.slice(0, MOST_IMAGES) ?? [];

/** A whole product in Contimarket's words. */
export function itemOf(product: Product, withImages: boolean): object {
  const { sku, name, price, salePrice, stock, description, extras } = product;
  return {
    Nombre: name,
    DescripcionBreve: summaryOf(product),
    DescripcionCompleta: description || name,
    PrecioCatalogo: price,
    // This is what is charged, so it is never zero for want of a sale, and never above the usual price.
    PrecioContinental: salePrice && salePrice < (price ?? Infinity) ? salePrice : price,
    Stock: stock,
    Imagen: withImages ? imagesOf(product).map((url) => ({ url })) : undefined,
    ...extras?.contimarket,
    CodigoProducto: sku,
  };
}
