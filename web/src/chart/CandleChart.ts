// Draws what `chart bars` returned. It never holds more than three screens of bars.
import {
  type AutoscaleInfo,
  CandlestickSeries,
  createSeriesMarkers,
  HistogramSeries,
  type IPriceLine,
  type ISeriesApi,
  LineSeries,
  LineStyle,
  type Logical,
  type SeriesMarker,
  type Time,
} from "lightweight-charts";
import type { Data } from "../api/envelope";
import { lengthOf, seconds, significant, words } from "../format";
import { colour, lineColour } from "../theme";
import { Axis } from "./axis";
import { newChart, paint, stamp } from "./base";
import { drawingLayer, drawingsOf } from "./drawings";

export type Bars = Data<"chart bars">;
export type Fill = Data<"chart fills">["fills"][number];
/** In seconds. */
export type Span = [from: number, to: number];

export interface Level {
  kind: "entry" | "stop" | "target" | "liquidation" | "order";
  price: string;
}

export const LEVEL_COLOURS = {
  entry: "soft",
  order: "accent",
  stop: "warn",
  target: "up",
  liquidation: "down",
};

const quiet = { priceLineVisible: false, lastValueVisible: false };

export class CandleChart {
  private readonly chart;
  private readonly candles;
  private readonly volume;
  private readonly markers;
  private lines: ISeriesApi<"Line">[] = [];
  private priceLines: IPriceLine[] = [];
  private levels: Level[] = [];
  data?: Bars;
  axis = new Axis([], 60);

  /** `onPoint` is told the number of the bar under the pointer. */
  constructor(element: HTMLElement, onPoint: (bar?: number) => void) {
    this.chart = newChart(element);
    this.volume = this.chart.addSeries(HistogramSeries, { ...quiet, priceScaleId: "" });
    this.volume.priceScale().applyOptions({ scaleMargins: { top: 0.86, bottom: 0 } });
    this.candles = this.chart.addSeries(CandlestickSeries, {
      borderVisible: false,
      priceLineStyle: LineStyle.SparseDotted,
      autoscaleInfoProvider: (own: () => AutoscaleInfo | null) => this.withLevels(own()),
    });
    this.candles.priceScale().applyOptions({ scaleMargins: { top: 0.08, bottom: 0.16 } });
    this.markers = createSeriesMarkers(this.candles, []);
    this.candles.attachPrimitive(
      drawingLayer({
        shapes: () => drawingsOf(this.data?.symbol ?? ""),
        x: (time) => this.x(this.axis.placeOf(seconds(time))),
        y: (price) => this.candles.priceToCoordinate(price) ?? -1,
      }),
    );
    this.chart.subscribeCrosshairMove(({ logical }) => onPoint(logical));
  }

  show(data: Bars, span: Span | undefined) {
    const times = data.bars.map(([time]) => seconds(time));
    if (!span || data.symbol !== this.data?.symbol) this.candles.priceScale().setAutoScale(true);
    this.data = data;
    this.axis = new Axis(times, lengthOf(data.interval));
    this.redraw();
    const [from, to] = span?.map((time) => this.axis.placeOf(time)) ?? [];
    const whole = { from: -1, to: Math.max(times.length * 1.02, 30) };
    this.chart
      .timeScale()
      .setVisibleLogicalRange(from === undefined || to === undefined ? whole : { from, to });
  }

  /** In today's colours. */
  redraw() {
    paint(this.chart);
    const bars = this.data?.bars ?? [];
    const [up, down] = [colour("up"), colour("down")];
    const precision = bars.reduce(
      (most, bar) => Math.max(most, bar[4].split(".")[1]?.length ?? 0),
      0,
    );
    this.candles.applyOptions({
      upColor: up,
      wickUpColor: up,
      downColor: down,
      wickDownColor: down,
      priceFormat: { precision, minMove: 10 ** -precision },
    });
    const rows = bars.map(([time, open, high, low, close, volume]) => ({
      time: stamp(seconds(time)),
      open: Number(open),
      high: Number(high),
      low: Number(low),
      close: Number(close),
      value: Number(volume),
    }));
    for (const line of this.lines) this.chart.removeSeries(line);
    this.candles.setData(rows.map(({ value: _, ...candle }) => candle));
    this.volume.setData(
      rows.map(({ time, open, close, value }) => ({
        time,
        value,
        color: `${close < open ? down : up}38`,
      })),
    );
    let panes = 0;
    this.lines = (this.data?.indicators ?? []).map((values, place) => {
      const ratios = rows.flatMap(({ close }, bar) =>
        values[bar] ? [Number(values[bar]) / close] : [],
      );
      const isPrice = ratios.every((ratio) => ratio > 0.5 && ratio < 2) && !isOscillator(ratios);
      panes += isPrice ? 0 : 1;
      const line = this.chart.addSeries(
        LineSeries,
        {
          ...quiet,
          color: colour(lineColour(place)),
          lineWidth: 1,
          crosshairMarkerVisible: false,
          priceFormat: { type: "custom", formatter: significant, minMove: 1e-8 },
        },
        isPrice ? 0 : panes,
      );
      line.setData(
        rows.map(({ time }, bar) =>
          values[bar] ? { time, value: Number(values[bar]) } : { time },
        ),
      );
      return line;
    });
    for (const [place, pane] of this.chart.panes().entries()) pane.setStretchFactor(place ? 1 : 4);
  }

  /** One arrow for each side of a bar, however many fills it holds. */
  mark(fills: Fill[], levels: Level[], chosen?: string) {
    const crowded =
      fills.filter((fill) => this.barOf(fill) !== undefined).length > this.axis.times.length / 3;
    const arrows = new Map<string, SeriesMarker<Time>>();
    for (const fill of fills.toSorted(
      (a, b) => Number(a.position_id === chosen) - Number(b.position_id === chosen),
    )) {
      const bar = this.barOf(fill);
      if (bar === undefined) continue;
      const buys = fill.side === "buy";
      const isNamed = fill.position_id === chosen || fill.cause === "liquidation";
      arrows.set(`${bar}${fill.side}`, {
        time: stamp(this.axis.times[bar] ?? 0),
        position: buys ? "belowBar" : "aboveBar",
        shape: buys ? "arrowUp" : "arrowDown",
        color: colour(fill.cause === "liquidation" ? "down" : buys ? "buy" : "sell"),
        size: isNamed ? 1.3 : crowded ? 0 : 0.8,
        text: isNamed ? labelOf(fill) : crowded ? (buys ? "▴" : "▾") : undefined,
      });
    }
    this.markers.setMarkers([...arrows.values()].sort((a, b) => Number(a.time) - Number(b.time)));

    this.levels = levels;
    for (const line of this.priceLines) this.candles.removePriceLine(line);
    this.priceLines = levels.map(({ kind, price }) =>
      this.candles.createPriceLine({
        price: Number(price),
        title: kind,
        color: colour(LEVEL_COLOURS[kind]),
        lineStyle: kind === "liquidation" ? LineStyle.Solid : LineStyle.Dashed,
      }),
    );
  }

  /** Undefined for a fill outside the loaded bars. */
  barOf(fill: Fill) {
    const time = seconds(fill.time);
    const bar = this.axis.barAt(time);
    const since = time - (this.axis.times[bar] ?? Number.NaN);
    return since >= 0 && since < this.axis.step ? bar : undefined;
  }

  visible(): Span | undefined {
    const range = this.chart.timeScale().getVisibleLogicalRange();
    return range && this.axis.times.length
      ? [this.axis.timeAt(range.from), this.axis.timeAt(range.to)]
      : undefined;
  }

  /** The place, time and price at a point of the chart. */
  at(x: number, y: number) {
    const place = (x - this.x(0)) / (this.x(1) - this.x(0));
    const price = Number(this.candles.coordinateToPrice(y)?.toPrecision(7));
    return { place, time: this.axis.timeAt(place), price };
  }

  remove() {
    this.chart.remove();
  }

  private x(place: number) {
    const [first, second] = [0, 1].map((bar) =>
      this.chart.timeScale().logicalToCoordinate(bar as Logical),
    );
    return (first ?? 0) + place * ((second ?? 1) - (first ?? 0));
  }

  /** Makes room for the levels that are near. A far one would flatten the candles. */
  private withLevels(own: AutoscaleInfo | null) {
    if (!own?.priceRange) return own;
    const { minValue, maxValue } = own.priceRange;
    const reach = 1.5 * (maxValue - minValue);
    const prices = this.levels.map(({ price }) => Number(price));
    const near = prices.filter((price) => price > minValue - reach && price < maxValue + reach);
    const priceRange = {
      minValue: Math.min(minValue, ...near),
      maxValue: Math.max(maxValue, ...near),
    };
    return { ...own, priceRange };
  }
}

/** An RSI beside a price near 50 is in range by chance, and strays further than any average. */
function isOscillator(ratios: number[]) {
  const jumps = ratios.slice(1).map((ratio, bar) => Math.abs(ratio - (ratios[bar] ?? ratio)));
  return jumps.reduce((sum, jump) => sum + jump, 0) > 0.05 * jumps.length;
}

function labelOf({ cause, side }: Fill) {
  return cause === "order" ? side : words(cause);
}
