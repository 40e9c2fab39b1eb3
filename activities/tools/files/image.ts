import { oneLine } from '../../../workflows/protocol/text.ts';
import type { ImageBlock } from '../../model/types.ts';
import { messageOf } from '../../system/errors.ts';
import { ToolError, type ToolResult } from '../tool.ts';
import type { Found } from './open.ts';
import { showSize } from './paths.ts';

/** The longest side that the API accepts, however many images a request holds. */
const MAX_SIDE = 2000;
/** 4 MB as base64, under the API's 5 MB for one image. */
const MAX_SENT_BYTES = 3 * 2 ** 20;
const MAX_IMAGE_BYTES = 64 * 2 ** 20;
const MAX_PIXELS = 100_000_000;

/**
 * One bad image would make the API refuse every later request of the session. So the file's own bytes
 * are never sent: it is decoded in full, scaled to fit and encoded again.
 */
export async function readImage({ path, shown, stats }: Found, type: string): Promise<ToolResult> {
  const about = `${shown}: ${type}, ${showSize(stats.size)}`;
  if (stats.size > MAX_IMAGE_BYTES) {
    throw new ToolError(
      `${about}. Images of up to ${showSize(MAX_IMAGE_BYTES)} are read. Make a smaller copy.`,
    );
  }
  const { default: sharp } = await import('sharp');
  // The cache goes by file name, and a screenshot is often taken again under the same one.
  sharp.cache(false);
  try {
    const image = sharp(path, { autoOrient: true, limitInputPixels: MAX_PIXELS });
    const { width, height } = (await image.metadata()).autoOrient;
    image.resize(MAX_SIDE, MAX_SIDE, { fit: 'inside', withoutEnlargement: true });
    const png = type === 'JPEG image' ? undefined : await image.clone().png().toBuffer();
    const sent =
      png && png.length <= MAX_SENT_BYTES
        ? block('image/png', png)
        : block('image/jpeg', await image.flatten({ background: 'white' }).jpeg().toBuffer());
    const scaled = Math.max(width, height) > MAX_SIDE ? `, shown scaled to fit ${MAX_SIDE} px` : '';
    return { text: `${about}, ${width}x${height}${scaled}.`, images: [sent] };
  } catch (error) {
    throw new ToolError(`${about}. It is damaged or too large to show: ${oneLine(messageOf(error), 200)}`);
  }
}

function block(type: ImageBlock['source']['media_type'], bytes: Buffer): ImageBlock {
  if (bytes.length > MAX_SENT_BYTES) throw new Error(`still ${showSize(bytes.length)} after scaling`);
  return { type: 'image', source: { type: 'base64', media_type: type, data: bytes.toString('base64') } };
}
