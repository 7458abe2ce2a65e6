import type { SHOPS as ENGLISH } from '../en/shops.ts';

export const SHOPS: typeof ENGLISH = {
  'channel.storedOtherwise': ({ channel, sku, field, sent, stored }) =>
    `${channel} guardó ${sku} con ${field} ${stored}, y no ${sent}.`,

  'woo.rewritesSku': ({ sku }) =>
    `WooCommerce guardaría el SKU ${sku} como otro distinto, porque altera <, un % seguido de dos cifras hexadecimales, ` +
    'tabulaciones, saltos de línea y espacios dobles. Dale al producto un SKU que no los tenga.',
  'woo.noOwnPrice': ({ sku, type }) =>
    `WooCommerce guardó ${sku} sin su precio: un producto de tipo ${type} no tiene precio propio. Envíalo con los SKU de sus partes.`,
  'woo.saleTooHigh': ({ sku }) =>
    `WooCommerce guardó ${sku} sin su precio rebajado, que debe ser menor que el precio normal.`,
  'woo.stockIsOff': ({ sku }) =>
    `WooCommerce guardó ${sku} sin sus existencias. Activa WooCommerce > Ajustes > Productos > Inventario > Gestión de ` +
    'inventario y reenvíalo, o no envíes stock.',
  'woo.inTrash': ({ sku, id }) =>
    `El SKU ${sku} es del producto ${id}, que está en la papelera de la tienda. En Productos > Papelera, restáuralo o ` +
    'bórralo permanentemente, y después reenvíalo.',
  'woo.skuHeld': ({ refusal }) =>
    `${refusal} Si persiste, crea a mano en la tienda un producto con este SKU, y Refloat lo completará.`,
  'woo.twins': ({ sku, ids }) => `La tienda tiene ${ids.length} productos con el SKU ${sku}: ids ${ids.join(', ')}.`,
  'woo.noParent': ({ sku, parent }) =>
    `${sku} necesita un producto variable con el SKU ${parent}, y la tienda no lo tiene.`,
  'woo.unanswered': 'La respuesta al lote no dice qué pasó con este producto.',
  'woo.skusAreOff':
    'La tienda ignoró el filtro por SKU. Refloat necesita los SKU, que un plugin o un tema ha desactivado.',
  'woo.plainPermalinks':
    'Los enlaces permanentes de la tienda son simples, lo que apaga su API REST. Elige otra forma en Ajustes > Enlaces permanentes.',
  'woo.checkAddress':
    'Comprueba que url es la dirección de inicio de la tienda, y que sus enlaces permanentes no son simples.',
  'woo.checkKey':
    'La tienda no vio ninguna clave que conozca. Si la clave es correcta, prueba auth: query, y después auth: oauth.',

  'algolia.hidden': ({ index, fields }) =>
    `Ningún registro del índice ${index} muestra ${fields.join(' ni ')}, aunque Refloat lo envió. Algolia oculta los ` +
    'atributos no recuperables, así que no se pueden comparar. Dale a la clave los permisos settings y ' +
    `seeUnretrievableAttributes, o pon hidden: [${fields.join(', ')}] para comparar sin ellos.`,
  'tiendanaranja.foreign404': ({ address }) =>
    `${address} responde 404, y no como lo hace TiendaNaranja cuando le falta algo.`,

  'sender.errors': ({ source, topic, problem }) =>
    `${source} recibe un error en lugar de cada evento ${topic}, así que esos eventos se están perdiendo: ${problem}`,
  'woo.hookError': ({ id, code, message }) => `el webhook ${id} dice "${message}" (${code}).`,
  'woo.hookOwner': ({ id }) =>
    `El usuario que creó el webhook ${id} fue borrado, o ya no puede ver estos registros. Entra en la tienda como ` +
    'administrador, crea el webhook de nuevo en WooCommerce > Ajustes > Avanzado > Webhooks con el mismo tema, ' +
    'dirección y secreto, y borra el antiguo. Esto se quita con su primer evento.',
  'woo.hookBlocked':
    'WooCommerce construye cada webhook con la API REST de la tienda. Deja pasar /wc/v3 en el plugin que la restringe. ' +
    'Esto se quita con el siguiente evento.',
};
