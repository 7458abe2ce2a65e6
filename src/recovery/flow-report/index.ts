import { inWords, type Language, say, type Text } from '../../core/sentences/index.ts';
import { mapTexts, toHtml, toMarkdown } from '../incident/document.ts';
import { titled } from '../incident/titled.ts';
import { blocksOf } from './blocks.ts';
import { type FlowFacts, gatherFacts, type ReportQuestion, type ReportSources } from './gather.ts';

export interface FlowReportOptions extends ReportQuestion {
  /** The config's `language`, unless set. */
  language?: Language | undefined;
}

/** The facts, and the same page in two formats. */
export interface FlowReport extends FlowFacts {
  html: string;
  markdown: string;
}

/** A page about one flow and period, for a client or an accountant. */
export async function reportOnFlow(
  sources: ReportSources,
  flow: string,
  options: FlowReportOptions,
): Promise<FlowReport> {
  const { engine } = sources;
  const { language = engine.language } = options;
  const facts = await gatherFacts(sources, flow, options);
  const words = (text: Text) => engine.secrets.redact(inWords(text, language));
  const title = words(titled(engine, say('flowReport.title', { flow })));
  const blocks = mapTexts(blocksOf(facts, engine.timezone), words);
  return { ...facts, html: toHtml(title, blocks, language), markdown: toMarkdown(title, blocks) };
}
