import { useEffect, useRef, useState } from 'react';
import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import { formatTime, moment, number } from '../words.ts';
import type { Tone } from './layout.tsx';

export interface Line {
  label: string;
  tone: Tone;
  values: (number | null)[];
}

const DAY_MS = 86_400_000;

function optionsFor(frame: HTMLElement, isSmall: boolean, onPoint: (step: number | null) => void): uPlot.Options {
  // Read at each drawing, so that the canvas follows the theme.
  const colourOf = (element: Element) => () => getComputedStyle(element).color;
  const faded = (element: Element, alpha: number) => () => colourOf(element)().replace(')', `, ${alpha})`);
  const axis = {
    show: !isSmall,
    stroke: colourOf(frame),
    ticks: { show: false },
    font: `12px ${getComputedStyle(frame).fontFamily}`,
  };
  const clock = (plot: uPlot, times: number[]) => {
    const isLong = (plot.scales.x?.max ?? 0) - (plot.scales.x?.min ?? 0) > 2 * DAY_MS;
    return times.map((at) => formatTime(at, isLong ? { month: 'short', day: 'numeric' } : { timeStyle: 'short' }));
  };
  const lines = [...frame.querySelectorAll('.swatch')].map((swatch) => ({
    stroke: colourOf(swatch),
    fill: faded(swatch, 0.08),
    width: 1.75,
    points: { show: false },
  }));
  return {
    width: frame.clientWidth,
    height: isSmall ? 64 : 170,
    ms: 1,
    padding: isSmall ? [4, 0, 2, 0] : [10, 12, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? null)] },
    scales: { y: { range: (_plot, _least, most) => [0, Math.max(4, most * 1.1)] } },
    axes: [
      { ...axis, grid: { show: false }, size: 26, space: 110, values: clock },
      { ...axis, grid: { stroke: faded(frame, 0.15), width: 1 }, size: 52, values: (_, all) => all.map(number) },
    ],
    series: [{}, ...lines],
  };
}

export function Chart(props: { title: string; times: number[]; lines: Line[]; isSmall?: boolean }) {
  const { title, times, lines, isSmall = false } = props;
  const frame = useRef<HTMLElement>(null);
  const plot = useRef<uPlot>(undefined);
  const [pointed, setPointed] = useState<number | null>(null);

  useEffect(() => {
    const element = frame.current as HTMLElement;
    const made = new uPlot(
      optionsFor(element, isSmall, setPointed),
      undefined,
      element.lastElementChild as HTMLElement,
    );
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: made.height }));
    observer.observe(element);
    plot.current = made;
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [isSmall]);
  useEffect(() => plot.current?.setData([times, ...lines.map(({ values }) => values)]), [times, lines]);

  const peaks = lines.map(({ label, values }) => `${label} ≤ ${number(Math.max(0, ...values.map(Number)))}`);
  return (
    <figure className="chart" ref={frame}>
      <figcaption className="spread">
        <span>{pointed === null ? title : moment(times[pointed] ?? 0, true)}</span>
        <span className="cluster">
          {lines.map(({ label, tone, values }) => (
            // The canvas reads its colours from these swatches, so they must outlive a change of label.
            <span key={tone}>
              <i className={`swatch ${tone}`} /> {label} {pointed !== null && <b>{number(values[pointed] ?? 0)}</b>}
            </span>
          ))}
        </span>
      </figcaption>
      <div role="img" aria-label={`${title}: ${peaks.join(', ')}`} />
    </figure>
  );
}
