"""A method for each command. Written by `paperfloor generate`: do not edit."""

# fmt: off
# ruff: noqa: E501, UP013
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict

from paperfloor._reply import Reply, Text

HelpCommands = TypedDict("HelpCommands", {
    "command": str,
    "risk": Literal["local_readonly", "network_readonly", "paper_runtime_write", "security_or_supply_chain"],
    "ready": bool,
    "summary": NotRequired[str | None],
})
Help = TypedDict("Help", {
    "seat": Literal["operator", "trader", "viewer", "bridge", "newcomer"],
    "commands": list[HelpCommands],
})
DescribeProviders = TypedDict("DescribeProviders", {
    "provider": str,
    "covers": str,
    "fetched": bool,
})
Describe = TypedDict("Describe", {
    "command": str,
    "risk": Literal["local_readonly", "network_readonly", "paper_runtime_write", "security_or_supply_chain"],
    "seats": list[Literal["operator", "trader", "viewer", "bridge", "newcomer"]],
    "family": str,
    "time_semantics": Literal["wall_clock", "floor_clock", "closed_by_as_of", "known_by_as_of"],
    "providers": list[DescribeProviders],
    "replaced_by": str | None,
    "input_schema": Any,
    "output_schema": Any,
    "errors": list[str],
    "example": Any,
})
InitConnect = TypedDict("InitConnect", {
    "host": str,
    "how": str,
    "paste": str,
})
Init = TypedDict("Init", {
    "floor": str,
    "trader": str,
    "created": bool,
    "equity": str,
    "clock": Literal["replay", "live", "context"],
    "venue": NotRequired[Literal["binance", "kraken", None]],
    "now": str,
    "symbols": NotRequired[list[str]],
    "note": NotRequired[str | None],
    "next": str,
    "connect": NotRequired[list[InitConnect]],
})
AccountShowPositions = TypedDict("AccountShowPositions", {
    "position_id": str,
    "symbol": str,
    "market": Literal["perp", "spot"],
    "side": Literal["long", "short"],
    "quantity": str,
    "entry_price": str,
    "mark_price": str,
    "unrealized_pnl": str,
    "leverage": str,
    "margin": str,
    "liquidation_price": str | None,
    "stop_loss": str | None,
    "take_profit": str | None,
    "trailing_stop": NotRequired[str | None],
    "time_stop": NotRequired[str | None],
    "opened_at": str,
})
AccountShowOrders = TypedDict("AccountShowOrders", {
    "order_id": str,
    "placed_at": str,
    "symbol": str,
    "market": Literal["perp", "spot"],
    "side": Literal["buy", "sell"],
    "type": Literal["market", "limit", "stop"],
    "status": Literal["working", "filled", "cancelled"],
    "price": NotRequired[str | None],
    "quantity": NotRequired[str | None],
    "notional": NotRequired[str | None],
    "filled_quantity": str,
    "position_id": NotRequired[str | None],
    "cancel_reason": NotRequired[Literal["requested", "paused", "vetoed", "restricted", "policy", "halted", "delisted", "insufficient_margin", "past_exit", "too_small", "book_exhausted", "position_closed", "superseded", None]],
    "entry": int,
})
AccountShowHoldings = TypedDict("AccountShowHoldings", {
    "venue": str,
    "kind": Literal["pool", "lending", "collection"],
    "quantity": str,
    "liquidity": str,
    "cost": str,
    "value": str,
    "rewards": str,
    "impermanent_loss": str,
    "unrealized_pnl": str,
})
AccountShowLimits = TypedDict("AccountShowLimits", {
    "per_action": NotRequired[str | None],
    "per_day": NotRequired[str | None],
})
AccountShow = TypedDict("AccountShow", {
    "trader": str,
    "equity": str,
    "available": str,
    "margin_used": str,
    "reserved": str,
    "spot_cost": str,
    "venue_cost": str,
    "deposits": str,
    "realized_pnl": str,
    "unrealized_pnl": str,
    "fees": str,
    "funding": str,
    "positions": list[AccountShowPositions],
    "orders": list[AccountShowOrders],
    "holdings": NotRequired[list[AccountShowHoldings]],
    "limits": NotRequired[AccountShowLimits | None],
    "remaining_today": NotRequired[str | None],
})
MarketQuote = TypedDict("MarketQuote", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "price": str,
    "time": str,
    "open": str,
    "high": str,
    "low": str,
    "volume": str | None,
    "bid": NotRequired[str | None],
    "ask": NotRequired[str | None],
    "funding_rate": NotRequired[str | None],
})
MarketBarsAdjusted = TypedDict("MarketBarsAdjusted", {
    "policy": str,
    "actions": int,
    "action_ids": list[str],
})
MarketBars = TypedDict("MarketBars", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "interval": str,
    "bars": list[list[Any]],
    "adjusted": NotRequired[MarketBarsAdjusted | None],
})
MarketIndicator = TypedDict("MarketIndicator", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "interval": str,
    "warm_up_bars": int,
    "values": list[list[Any]],
})
MarketSymbolsSymbols = TypedDict("MarketSymbolsSymbols", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "tick_size": str,
    "step_size": str,
    "min_notional": str,
    "max_leverage": str | None,
})
MarketSymbols = TypedDict("MarketSymbols", {
    "symbols": list[MarketSymbolsSymbols],
})
MarketReadKlines = TypedDict("MarketReadKlines", {
    "interval": str,
    "bars": list[list[Any]],
})
MarketReadOrderBookDepth = TypedDict("MarketReadOrderBookDepth", {
    "bids": list[list[Any]],
    "asks": list[list[Any]],
})
MarketReadBookTicker = TypedDict("MarketReadBookTicker", {
    "bid": str,
    "bid_size": str,
    "ask": str,
    "ask_size": str,
})
MarketRead24hTicker = TypedDict("MarketRead24hTicker", {
    "last": str,
    "change_pct": str | None,
    "high": str,
    "low": str,
    "volume": str | None,
    "quote_volume": str | None,
})
MarketReadPremiumIndex = TypedDict("MarketReadPremiumIndex", {
    "mark": str,
    "index": str,
    "next_funding_rate": str,
    "next_funding_time": str,
})
MarketReadOpenInterestHistory = TypedDict("MarketReadOpenInterestHistory", {
    "period": str,
    "columns": list[str],
    "rows": list[list[str | None]],
})
MarketReadMissing = TypedDict("MarketReadMissing", {
    "family": Literal["klines", "order_book_depth", "book_ticker", "24h_ticker", "funding_rate", "premium_index", "open_interest", "open_interest_history", "long_short_ratios", "taker_buy_sell_volume"],
    "code": str,
})
MarketRead = TypedDict("MarketRead", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "klines": NotRequired[MarketReadKlines | None],
    "order_book_depth": NotRequired[MarketReadOrderBookDepth | None],
    "book_ticker": NotRequired[MarketReadBookTicker | None],
    "24h_ticker": NotRequired[MarketRead24hTicker | None],
    "funding_rate": NotRequired[list[list[Any]] | None],
    "premium_index": NotRequired[MarketReadPremiumIndex | None],
    "open_interest": NotRequired[str | None],
    "open_interest_history": NotRequired[MarketReadOpenInterestHistory | None],
    "long_short_ratios": NotRequired[MarketReadOpenInterestHistory | None],
    "taker_buy_sell_volume": NotRequired[MarketReadOpenInterestHistory | None],
    "missing": NotRequired[list[MarketReadMissing]],
})
MarketBundle = TypedDict("MarketBundle", {
    "bundles": list[MarketRead],
})
MarketSnapshotSymbols = TypedDict("MarketSnapshotSymbols", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "last": str | None,
    "change_pct": str | None,
    "quote_volume": NotRequired[str | None],
    "bid": NotRequired[str | None],
    "ask": NotRequired[str | None],
    "mark": NotRequired[str | None],
    "index": NotRequired[str | None],
    "next_funding_rate": NotRequired[str | None],
})
MarketSnapshot = TypedDict("MarketSnapshot", {
    "symbols": list[MarketSnapshotSymbols],
    "left_out": list[Literal["klines", "order_book_depth", "book_ticker", "24h_ticker", "funding_rate", "premium_index", "open_interest", "open_interest_history", "long_short_ratios", "taker_buy_sell_volume"]],
    "missing": NotRequired[list[MarketReadMissing]],
})
MarketUniverseSymbols = TypedDict("MarketUniverseSymbols", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "last": str | None,
    "change_pct": str | None,
    "quote_volume": str | None,
    "step_size": str,
    "min_notional": str,
})
MarketUniverse = TypedDict("MarketUniverse", {
    "count": int,
    "symbols": list[MarketUniverseSymbols],
})
MarketProbeChecks = TypedDict("MarketProbeChecks", {
    "service": str,
    "host": str | None,
    "ok": bool,
    "milliseconds": int,
    "clock_skew_ms": NotRequired[int | None],
    "code": NotRequired[str | None],
    "problem": NotRequired[str | None],
})
MarketProbe = TypedDict("MarketProbe", {
    "venue": Literal["binance", "kraken", None],
    "offline": bool,
    "checks": list[MarketProbeChecks],
})
PredictionListPredictions = TypedDict("PredictionListPredictions", {
    "sim_type": str,
    "symbol": str,
    "measure": str,
    "time_horizon": str,
    "timestamp": str,
    "value": str,
    "lower_bound": str,
    "upper_bound": str,
    "confidence": float,
    "correctness": float,
    "certainty": float,
    "scored": int,
    "coverage": NotRequired[float | None],
    "skill": NotRequired[float | None],
})
PredictionListLacking = TypedDict("PredictionListLacking", {
    "sim_type": str,
    "symbol": str,
    "measure": str,
    "needs": str,
})
PredictionList = TypedDict("PredictionList", {
    "predictions": list[PredictionListPredictions],
    "lacking": list[PredictionListLacking],
})
SimStatusSims = TypedDict("SimStatusSims", {
    "sim_type": str,
    "model": str,
    "running": bool,
    "failed": bool,
    "pop_count": int,
    "last_calibration": str | None,
    "data_freshness": str | None,
    "predictions": int,
    "correctness": float | None,
    "measures": list[list[Any]],
    "lacking": list[PredictionListLacking],
})
SimStatus = TypedDict("SimStatus", {
    "symbol": str | None,
    "sims": list[SimStatusSims],
})
ChartBars = TypedDict("ChartBars", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "interval": str,
    "finest": str,
    "first": str,
    "last": str,
    "bars": list[list[Any]],
    "indicators": list[list[str | None]],
})
ChartEquityCurves = TypedDict("ChartEquityCurves", {
    "trader": str,
    "deposits": str,
    "equity_curve": list[list[Any]],
})
ChartEquity = TypedDict("ChartEquity", {
    "curves": list[ChartEquityCurves],
})
ChartFillsFills = TypedDict("ChartFillsFills", {
    "time": str,
    "position_id": str,
    "order_id": NotRequired[str | None],
    "symbol": str,
    "market": Literal["perp", "spot"],
    "side": Literal["buy", "sell"],
    "quantity": str,
    "price": str,
    "fee": str,
    "liquidity": Literal["maker", "taker"],
    "cause": Literal["order", "stop_loss", "take_profit", "time_stop", "liquidation", "delisting"],
    "rule": Literal["at_open", "at_limit", "at_trigger", "at_trailing_stop", "by_finer_bars", "at_close", "after_funding", "book", "last_price"],
    "ambiguous": bool,
})
ChartFillsTrades = TypedDict("ChartFillsTrades", {
    "position_id": str,
    "symbol": str,
    "market": Literal["perp", "spot"],
    "side": Literal["long", "short"],
    "quantity": str,
    "leverage": str,
    "opened_at": str,
    "closed_at": str,
    "entry_price": str,
    "exit_price": str,
    "realized_pnl": str,
    "fees": str,
    "funding": str,
    "slippage": str,
    "net_pnl": str,
    "cause": Literal["order", "stop_loss", "take_profit", "time_stop", "liquidation", "delisting"],
    "ambiguous": bool,
})
ChartFills = TypedDict("ChartFills", {
    "fill_count": int,
    "trade_count": int,
    "fills": list[ChartFillsFills],
    "trades": list[ChartFillsTrades],
})
EntitySearchEntities = TypedDict("EntitySearchEntities", {
    "cik": str,
    "name": str,
    "matched": str,
    "known_at": str,
})
EntitySearch = TypedDict("EntitySearch", {
    "entities": list[EntitySearchEntities],
})
EntityShowFormerNames = TypedDict("EntityShowFormerNames", {
    "name": str,
    "from": str,
    "to": str,
})
EntityShowProfile = TypedDict("EntityShowProfile", {
    "entity_type": str | None,
    "sic": str | None,
    "industry": str | None,
    "incorporated_in": str | None,
    "fiscal_year_end": str | None,
})
EntityShow = TypedDict("EntityShow", {
    "cik": str,
    "name": str,
    "named_since": str | None,
    "former_names": list[EntityShowFormerNames],
    "tickers": list[str],
    "profile": EntityShowProfile | None,
})
SecurityShowListings = TypedDict("SecurityShowListings", {
    "ticker": str,
    "cik": str,
    "name": str,
    "exchange": str | None,
    "known_at": str,
    "last_seen_at": str,
})
SecurityShowRules = TypedDict("SecurityShowRules", {
    "venue": str,
    "market": Literal["perp", "spot"],
    "status": str,
    "listed_on": str | None,
    "tick_size": str,
    "step_size": str,
    "min_notional": str | None,
    "known_at": str,
    "last_seen_at": str,
})
SecurityShowLeverageBrackets = TypedDict("SecurityShowLeverageBrackets", {
    "cap": str,
    "max_leverage": str,
    "maintenance_rate": str,
    "maintenance_amount": str,
})
SecurityShowLeverage = TypedDict("SecurityShowLeverage", {
    "brackets": list[SecurityShowLeverageBrackets],
    "known_at": str,
    "last_seen_at": str,
})
SecurityShow = TypedDict("SecurityShow", {
    "symbol": str,
    "listings": list[SecurityShowListings],
    "rules": list[SecurityShowRules],
    "leverage": SecurityShowLeverage | None,
})
SecurityActionsActions = TypedDict("SecurityActionsActions", {
    "action_id": str,
    "kind": Literal["split", "dividend"],
    "ex_date": str,
    "effective_at": str,
    "value": str,
    "previous_close": NotRequired[str | None],
    "known_at": str,
})
SecurityActionsFactors = TypedDict("SecurityActionsFactors", {
    "effective_at": str,
    "price_factor": str,
    "volume_factor": str,
    "action_ids": list[str],
    "policy": str,
})
SecurityActions = TypedDict("SecurityActions", {
    "symbol": str,
    "actions": list[SecurityActionsActions],
    "factors": list[SecurityActionsFactors],
})
EtfHoldingsHoldings = TypedDict("EtfHoldingsHoldings", {
    "ticker": str | None,
    "name": str,
    "identifier": NotRequired[str | None],
    "asset_class": NotRequired[str | None],
    "sector": NotRequired[str | None],
    "shares": str | None,
    "market_value": str | None,
    "weight_pct": str | None,
})
EtfHoldings = TypedDict("EtfHoldings", {
    "fund": str,
    "effective_date": str,
    "published_at": str,
    "known_at": str,
    "count": int,
    "holdings": list[EtfHoldingsHoldings],
})
OptionChainQuotes = TypedDict("OptionChainQuotes", {
    "contract": str,
    "expiry_at": str,
    "strike": str,
    "right": Literal["call", "put"],
    "quoted_at": str,
    "currency": str,
    "bid": str | None,
    "ask": str | None,
    "mark": str | None,
    "last": str | None,
    "implied_volatility": str | None,
    "underlying_price": str | None,
    "open_interest": str | None,
    "volume": str | None,
})
OptionChain = TypedDict("OptionChain", {
    "symbol": str,
    "quotes": list[OptionChainQuotes],
})
OptionGreeksGreeksInputs = TypedDict("OptionGreeksGreeksInputs", {
    "right": Literal["call", "put"],
    "underlying_price": str | None,
    "strike": str,
    "years": str,
    "volatility": str | None,
    "rate": str | None,
    "dividend_yield": str | None,
})
OptionGreeksGreeks = TypedDict("OptionGreeksGreeks", {
    "provider": str,
    "model": str,
    "version": str,
    "inputs": OptionGreeksGreeksInputs,
    "units": Literal["per_point_and_day", "per_unit_and_year"],
    "price": str | None,
    "delta": str | None,
    "gamma": str | None,
    "vega": str | None,
    "theta": str | None,
    "rho": str | None,
})
OptionGreeks = TypedDict("OptionGreeks", {
    "quote": OptionChainQuotes | None,
    "greeks": list[OptionGreeksGreeks],
})
FilingListFilings = TypedDict("FilingListFilings", {
    "accession": str,
    "form": str,
    "filed": str,
    "report_date": str | None,
    "accepted_at": str | None,
    "known_at": str,
    "document": str | None,
})
FilingList = TypedDict("FilingList", {
    "cik": str,
    "filings": list[FilingListFilings],
})
FilingFactsFacts = TypedDict("FilingFactsFacts", {
    "concept": str,
    "taxonomy": str,
    "unit": str,
    "start": str | None,
    "end": str,
    "value": str,
    "accession": str,
    "form": str,
    "filed": str,
    "known_at": str,
    "restated_from": NotRequired[str | None],
})
FilingFacts = TypedDict("FilingFacts", {
    "cik": str,
    "facts": list[FilingFactsFacts],
})
MacroSeriesObservations = TypedDict("MacroSeriesObservations", {
    "date": str,
    "value": str,
    "known_at": str,
})
MacroSeries = TypedDict("MacroSeries", {
    "series": str,
    "observations": list[MacroSeriesObservations],
})
MacroVintagesVintages = TypedDict("MacroVintagesVintages", {
    "vintage": str,
    "known_at": str,
    "added": int,
    "revised": int,
    "date": str,
    "value": str | None,
})
MacroVintages = TypedDict("MacroVintages", {
    "series": str,
    "vintages": list[MacroVintagesVintages],
})
FactsListSubjects = TypedDict("FactsListSubjects", {
    "family": Literal["entity", "etf", "filing", "macro", "option", "security"],
    "subject": str,
    "first_known_at": str,
})
FactsList = TypedDict("FactsList", {
    "subjects": list[FactsListSubjects],
})
FactsRemove = TypedDict("FactsRemove", {
    "family": Literal["entity", "etf", "filing", "macro", "option", "security"],
    "subject": str,
})
OrderPlace = TypedDict("OrderPlace", {
    "order_id": str,
    "status": Literal["working", "filled", "cancelled"],
    "filled_quantity": NotRequired[str | None],
    "average_price": NotRequired[str | None],
    "next": NotRequired[str | None],
})
OrderList = TypedDict("OrderList", {
    "orders": list[AccountShowOrders],
})
FillList = TypedDict("FillList", {
    "fills": list[ChartFillsFills],
})
TradeList = TypedDict("TradeList", {
    "trades": list[ChartFillsTrades],
})
TradeExplainThesis = TypedDict("TradeExplainThesis", {
    "context_id": str | None,
    "thesis_id": str | None,
    "event_id": str | None,
    "signal_type": str | None,
    "confidence": str | None,
})
TradeExplainProfit = TypedDict("TradeExplainProfit", {
    "net": str,
    "price": str,
    "slippage": str,
    "fees": str,
    "funding": str,
    "unrealized": str,
})
TradeExplainReads = TypedDict("TradeExplainReads", {
    "audit_id": str,
    "at": str,
    "command": str,
    "args": str,
    "reply_hash": str | None,
})
TradeExplainChecks = TypedDict("TradeExplainChecks", {
    "name": str,
    "passed": bool,
    "limit": NotRequired[str | None],
    "observed": NotRequired[str | None],
})
TradeExplainExits = TypedDict("TradeExplainExits", {
    "time": str,
    "stop_loss": str | None,
    "trailing_stop": NotRequired[str | None],
    "take_profit": str | None,
    "time_stop": str | None,
})
TradeExplainFillsBar = TypedDict("TradeExplainFillsBar", {
    "time": str,
    "open": str,
    "high": str,
    "low": str,
    "close": str,
    "volume": str | None,
})
TradeExplainFills = TypedDict("TradeExplainFills", {
    "time": str,
    "position_id": str,
    "order_id": NotRequired[str | None],
    "symbol": str,
    "market": Literal["perp", "spot"],
    "side": Literal["buy", "sell"],
    "quantity": str,
    "price": str,
    "fee": str,
    "liquidity": Literal["maker", "taker"],
    "cause": Literal["order", "stop_loss", "take_profit", "time_stop", "liquidation", "delisting"],
    "rule": Literal["at_open", "at_limit", "at_trigger", "at_trailing_stop", "by_finer_bars", "at_close", "after_funding", "book", "last_price"],
    "ambiguous": bool,
    "why": str,
    "slippage": str,
    "liquidation_price": NotRequired[str | None],
    "bar": TradeExplainFillsBar | None,
    "reason": NotRequired[str | None],
})
TradeExplain = TypedDict("TradeExplain", {
    "summary": str,
    "trader": str,
    "position_id": str,
    "symbol": str,
    "side": Literal["long", "short"],
    "leverage": str,
    "opened_at": str,
    "closed_at": str | None,
    "closed_by": Literal["order", "stop_loss", "take_profit", "time_stop", "liquidation", "delisting", None],
    "audit_id": str,
    "command": str | None,
    "reason": str | None,
    "opened_by": NotRequired[str | None],
    "turn": NotRequired[int | None],
    "said": NotRequired[str | None],
    "thesis": NotRequired[TradeExplainThesis | None],
    "profit": TradeExplainProfit,
    "reads": list[TradeExplainReads],
    "checks": list[TradeExplainChecks],
    "exits": list[TradeExplainExits],
    "fill_count": int,
    "fills": list[TradeExplainFills],
})
VenueList = TypedDict("VenueList", {
    "not_open": NotRequired[list[str]],
})
VenueBuy = TypedDict("VenueBuy", {
    "time": str,
    "venue": str,
    "action": Literal["claim_rewards"] | Literal["buy"] | Literal["sell"] | Literal["mint"] | Literal["provide_liquidity"] | Literal["withdraw_liquidity"],
    "quantity": str,
    "cash": str,
    "fee": str,
    "gas": str,
    "realized_pnl": str,
    "rewards": str,
    "dry_run": bool,
})
VenueDealsDeals = TypedDict("VenueDealsDeals", {
    "time": str,
    "venue": str,
    "action": Literal["claim_rewards"] | Literal["buy"] | Literal["sell"] | Literal["mint"] | Literal["provide_liquidity"] | Literal["withdraw_liquidity"],
    "quantity": str,
    "cash": str,
    "fee": str,
    "gas": str,
    "realized_pnl": str,
    "rewards": str,
})
VenueDeals = TypedDict("VenueDeals", {
    "deals": list[VenueDealsDeals],
})
ClockAdvanceFills = TypedDict("ClockAdvanceFills", {
    "trader": str,
    "time": str,
    "position_id": str,
    "order_id": NotRequired[str | None],
    "symbol": str,
    "market": Literal["perp", "spot"],
    "side": Literal["buy", "sell"],
    "quantity": str,
    "price": str,
    "fee": str,
    "liquidity": Literal["maker", "taker"],
    "cause": Literal["order", "stop_loss", "take_profit", "time_stop", "liquidation", "delisting"],
    "rule": Literal["at_open", "at_limit", "at_trigger", "at_trailing_stop", "by_finer_bars", "at_close", "after_funding", "book", "last_price"],
    "ambiguous": bool,
})
ClockAdvanceCancelled = TypedDict("ClockAdvanceCancelled", {
    "trader": str,
    "order_id": str,
    "reason": Literal["requested", "paused", "vetoed", "restricted", "policy", "halted", "delisted", "insufficient_margin", "past_exit", "too_small", "book_exhausted", "position_closed", "superseded"],
})
ClockAdvancePrices = TypedDict("ClockAdvancePrices", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "price": str,
})
ClockAdvanceNewBars = TypedDict("ClockAdvanceNewBars", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "bars": list[list[Any]],
})
ClockAdvance = TypedDict("ClockAdvance", {
    "now": str,
    "ended": bool,
    "timed_out": NotRequired[bool],
    "fills": list[ClockAdvanceFills],
    "fill_count": int,
    "cancelled": list[ClockAdvanceCancelled],
    "funding": str,
    "equity": NotRequired[str | None],
    "prices": list[ClockAdvancePrices],
    "new_bars": list[ClockAdvanceNewBars],
    "account": NotRequired[dict[str, Any] | None],
})
BacktestRunBuyAndHold = TypedDict("BacktestRunBuyAndHold", {
    "total_return": float,
    "max_drawdown": float,
    "sharpe": float | None,
})
BacktestRunVerdict = TypedDict("BacktestRunVerdict", {
    "finding": Literal["edge", "could_be_luck", "no_profit", "too_few_trades", "too_few_days"],
    "summary": str,
    "trials": int,
    "probabilistic_sharpe": float | None,
    "deflated_sharpe": float | None,
    "luck_sharpe": float | None,
    "overfitting_probability": NotRequired[float | None],
    "cost_bps": float | None,
    "break_even_cost_bps": float | None,
})
BacktestRunRefused = TypedDict("BacktestRunRefused", {
    "orders": dict[str, int],
    "first": str | None,
    "details": dict[str, Any],
})
BacktestRunResults = TypedDict("BacktestRunResults", {
    "params": dict[str, float],
    "final_equity": str,
    "total_return": float,
    "trades": int,
    "max_drawdown": float,
    "sharpe": float | None,
    "sharpe_interval": list[float] | None,
    "sortino": float | None,
    "win_rate": float | None,
    "profit_factor": float | None,
    "fees": str,
    "funding": str,
})
BacktestRunWalkForwardFolds = TypedDict("BacktestRunWalkForwardFolds", {
    "trained_from": str,
    "from": str,
    "to": str,
    "params": dict[str, float],
    "total_return": float,
})
BacktestRunWalkForward = TypedDict("BacktestRunWalkForward", {
    "final_equity": str,
    "total_return": float,
    "trades": int,
    "open_positions": int,
    "max_drawdown": float,
    "sharpe": float | None,
    "sharpe_interval": list[float] | None,
    "sortino": float | None,
    "sortino_interval": list[float] | None,
    "exposure": float,
    "win_rate": float | None,
    "profit_factor": float | None,
    "fees": str,
    "funding": str,
    "slippage": str,
    "liquidations": int,
    "ambiguous_fills": int,
    "buy_and_hold": BacktestRunBuyAndHold,
    "verdict": BacktestRunVerdict,
    "refused": NotRequired[BacktestRunRefused | None],
    "equity_curve": NotRequired[list[list[Any]]],
    "folds": list[BacktestRunWalkForwardFolds],
})
BacktestRun = TypedDict("BacktestRun", {
    "backtest_id": str,
    "name": str,
    "symbols": list[str],
    "market": Literal["perp", "spot"],
    "interval": str,
    "from": str,
    "to": str,
    "bars": int,
    "cash": str,
    "params": dict[str, float],
    "final_equity": str,
    "total_return": float,
    "trades": int,
    "open_positions": int,
    "max_drawdown": float,
    "sharpe": float | None,
    "sharpe_interval": list[float] | None,
    "sortino": float | None,
    "sortino_interval": list[float] | None,
    "exposure": float,
    "win_rate": float | None,
    "profit_factor": float | None,
    "fees": str,
    "funding": str,
    "slippage": str,
    "liquidations": int,
    "ambiguous_fills": int,
    "buy_and_hold": BacktestRunBuyAndHold,
    "verdict": BacktestRunVerdict,
    "refused": NotRequired[BacktestRunRefused | None],
    "equity_curve": NotRequired[list[list[Any]]],
    "combinations": NotRequired[int],
    "rank_by": NotRequired[Literal["sharpe", "sortino", "final_equity", "total_return", "trades", "max_drawdown", "win_rate", "profit_factor", "fees", "funding"]],
    "results": NotRequired[list[BacktestRunResults]],
    "walk_forward": NotRequired[BacktestRunWalkForward | None],
})
BacktestListBacktests = TypedDict("BacktestListBacktests", {
    "backtest_id": str,
    "name": str,
    "symbols": list[str],
    "interval": str,
    "from": str,
    "to": str,
    "combinations": int,
    "final_equity": str,
    "total_return": float,
    "trades": int,
    "max_drawdown": float,
    "sharpe": float | None,
    "finding": Literal["edge", "could_be_luck", "no_profit", "too_few_trades", "too_few_days"],
    "trials": int,
})
BacktestList = TypedDict("BacktestList", {
    "backtests": list[BacktestListBacktests],
})
BacktestExport = TypedDict("BacktestExport", {
    "backtest_id": str,
    "table": Literal["trades", "equity", "results", "out_of_sample"],
    "rows": int,
    "columns": list[str],
})
StrategyReference = TypedDict("StrategyReference", {
    "text": str,
})
StrategyCheck = TypedDict("StrategyCheck", {
    "name": str,
    "explanation": list[str],
    "params": dict[str, float],
    "markets": list[Literal["perp", "spot"]],
    "interval": str,
    "warm_up_bars": int,
    "other_symbols": list[str],
    "higher_intervals": list[str],
    "reads_funding": bool,
    "reads_volume": bool,
})
StrategyStartRefused = TypedDict("StrategyStartRefused", {
    "counts": dict[str, int],
    "message": str,
    "details": dict[str, Any],
})
StrategyStart = TypedDict("StrategyStart", {
    "trader": str,
    "name": str,
    "mode": Literal["paper"],
    "status": Literal["running", "stopped"],
    "symbols": list[str],
    "interval": str,
    "params": dict[str, float],
    "backtest_id": NotRequired[str | None],
    "started_at": str,
    "stopped_at": NotRequired[str | None],
    "equity": str,
    "open_positions": int,
    "refused": NotRequired[StrategyStartRefused | None],
})
StrategyList = TypedDict("StrategyList", {
    "strategies": list[StrategyStart],
})
DataImportLongestGaps = TypedDict("DataImportLongestGaps", {
    "from": str,
    "to": str,
})
DataImportSeries = TypedDict("DataImportSeries", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "kind": Literal["bars", "funding", "mark", "dividends", "pool", "lending", "collection", "open_interest", "open_interest_value", "long_short_ratio", "top_account_ratio", "top_position_ratio", "taker_ratio"],
    "interval": str | None,
    "rows": int,
    "first": str,
    "last": str,
})
DataImportFacts = TypedDict("DataImportFacts", {
    "files": int,
    "rows": int,
    "added": int,
    "unchanged": int,
    "first_known_at": str,
    "last_known_at": str,
    "subject_count": int,
    "subjects": list[FactsRemove],
    "notes": NotRequired[list[str]],
})
DataImport = TypedDict("DataImport", {
    "symbol": str | None,
    "market": Literal["perp", "spot", None],
    "kind": Literal["bars", "funding", "mark", "dividends", "pool", "lending", "collection", "open_interest", "open_interest_value", "long_short_ratio", "top_account_ratio", "top_position_ratio", "taker_ratio", None],
    "interval": str | None,
    "rows": int,
    "first": str,
    "last": str,
    "dry_run": bool,
    "files": int,
    "added": int,
    "unchanged": int,
    "replaced": int,
    "gaps": int,
    "missing": int,
    "duplicates": int,
    "differing_duplicates": NotRequired[int],
    "rounded_prices": int,
    "empty_rows": NotRequired[int],
    "empty_volumes": NotRequired[int],
    "restamped": NotRequired[int],
    "skipped_lines": NotRequired[int],
    "notes": NotRequired[list[str]],
    "ignored": NotRequired[list[str]],
    "longest_gaps": NotRequired[list[DataImportLongestGaps]],
    "read_from": NotRequired[list[str]],
    "columns": NotRequired[list[str]],
    "sample": NotRequired[list[list[str]]],
    "series_count": int,
    "series": NotRequired[list[DataImportSeries]],
    "facts": NotRequired[DataImportFacts | None],
})
DataListSeries = TypedDict("DataListSeries", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "kind": Literal["bars", "funding", "mark", "dividends", "pool", "lending", "collection", "open_interest", "open_interest_value", "long_short_ratio", "top_account_ratio", "top_position_ratio", "taker_ratio"],
    "interval": str | None,
    "rows": int,
    "first": str,
    "last": str,
    "source": str,
    "gaps": int,
    "missing": int,
    "longest_gaps": NotRequired[list[DataImportLongestGaps]],
    "hash": NotRequired[str | None],
})
DataList = TypedDict("DataList", {
    "series": list[DataListSeries],
})
DataExport = TypedDict("DataExport", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "kind": Literal["bars", "funding", "mark", "dividends", "pool", "lending", "collection", "open_interest", "open_interest_value", "long_short_ratio", "top_account_ratio", "top_position_ratio", "taker_ratio"],
    "interval": str | None,
    "rows": int,
    "first": str,
    "last": str,
    "columns": list[str],
    "bytes": int,
})
DataRemoveRemoved = TypedDict("DataRemoveRemoved", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "kind": Literal["bars", "funding", "mark", "dividends", "pool", "lending", "collection", "open_interest", "open_interest_value", "long_short_ratio", "top_account_ratio", "top_position_ratio", "taker_ratio"],
    "interval": str | None,
    "rows": int,
    "first": str,
    "last": str,
    "source": str,
    "kept_for": list[str],
})
DataRemove = TypedDict("DataRemove", {
    "removed": list[DataRemoveRemoved],
})
DataClean = TypedDict("DataClean", {
    "files": int,
    "bytes": int,
    "journals": int,
    "too_young": int,
})
DataFetchSeries = TypedDict("DataFetchSeries", {
    "symbol": str,
    "market": Literal["perp", "spot"],
    "kind": Literal["bars", "funding", "mark", "dividends", "pool", "lending", "collection", "open_interest", "open_interest_value", "long_short_ratio", "top_account_ratio", "top_position_ratio", "taker_ratio"],
    "interval": str | None,
    "rows": int,
    "first": str,
    "last": str,
    "added": int,
    "gaps": int,
    "unavailable": NotRequired[list[DataImportLongestGaps]],
})
DataFetch = TypedDict("DataFetch", {
    "venue": Literal["binance", "kraken", None],
    "added": int,
    "series": list[DataFetchSeries],
    "facts": NotRequired[DataImportFacts | None],
})
DataSynthesize = TypedDict("DataSynthesize", {
    "symbol": str,
    "interval": str,
    "rows": int,
    "first": str,
    "last": str,
})
FloorCreateCosts = TypedDict("FloorCreateCosts", {
    "taker_fee": str,
    "maker_fee": str,
    "spot_taker_fee": str,
    "spot_maker_fee": str,
    "slippage_bps": str,
    "volume_share": str,
})
FloorCreateLaw = TypedDict("FloorCreateLaw", {
    "symbols": NotRequired[list[str] | None],
    "max_leverage": str,
    "max_order_notional": NotRequired[str | None],
    "max_symbol_notional": NotRequired[str | None],
    "max_total_notional": NotRequired[str | None],
    "max_open_positions": NotRequired[int | None],
    "max_working_orders": int,
    "required_exits": list[Literal["stop_loss", "take_profit", "time_stop", "any"]],
    "max_stop_distance_pct": str,
})
FloorCreate = TypedDict("FloorCreate", {
    "floor": str,
    "clock": Literal["replay", "live", "context"],
    "venue": NotRequired[Literal["binance", "kraken", None]],
    "interval": str,
    "now": str | None,
    "ended": bool,
    "halted": bool,
    "halt_reason": NotRequired[str | None],
    "symbols": list[str],
    "any_symbol": NotRequired[bool],
    "masked": NotRequired[bool],
    "forked_from": NotRequired[str | None],
    "traders": int,
    "has_signals": NotRequired[bool],
    "start": str | None,
    "end": NotRequired[str | None],
    "costs": FloorCreateCosts,
    "law": FloorCreateLaw,
    "law_hash": str,
    "conductor_rules": NotRequired[bool],
    "venues": NotRequired[list[str]],
})
FloorFork = TypedDict("FloorFork", {
    "floor": str,
    "clock": Literal["replay", "live", "context"],
    "venue": NotRequired[Literal["binance", "kraken", None]],
    "interval": str,
    "now": str | None,
    "ended": bool,
    "halted": bool,
    "halt_reason": NotRequired[str | None],
    "symbols": list[str],
    "any_symbol": NotRequired[bool],
    "masked": NotRequired[bool],
    "forked_from": NotRequired[str | None],
    "traders": int,
    "has_signals": NotRequired[bool],
    "start": str | None,
    "end": NotRequired[str | None],
    "costs": FloorCreateCosts,
    "law": FloorCreateLaw,
    "law_hash": str,
    "conductor_rules": NotRequired[bool],
    "venues": NotRequired[list[str]],
    "next": str,
})
EpisodeRevealSymbols = TypedDict("EpisodeRevealSymbols", {
    "masked": str,
    "real": str,
    "market": Literal["perp", "spot"],
    "source": str,
    "real_price": str,
    "masked_price": str,
    "turnover_factor": str,
})
EpisodeReveal = TypedDict("EpisodeReveal", {
    "floor": str,
    "seed": int,
    "start": str,
    "end": str,
    "warmup": int,
    "regime": Literal["calm", "trending", "crashing"] | None,
    "overlaps": NotRequired[bool],
    "shift_weeks": int,
    "symbols": list[EpisodeRevealSymbols],
})
FloorOverviewTraders = TypedDict("FloorOverviewTraders", {
    "trader": str,
    "kind": str,
    "status": Literal["active", "paused", "investigating"],
    "reason": str | None,
    "equity": str,
    "deposits": str,
    "total_return": str | None,
    "unrealized_pnl": str,
    "fees": str,
    "funding": str,
    "closed_trades": int,
    "win_rate": str | None,
    "positions": list[AccountShowPositions],
})
FloorOverview = TypedDict("FloorOverview", {
    "entries": int,
    "traders": list[FloorOverviewTraders],
})
FloorListFloors = TypedDict("FloorListFloors", {
    "floor": str,
    "clock": Literal["replay", "live", "context"],
    "venue": NotRequired[Literal["binance", "kraken", None]],
    "interval": str,
    "now": str | None,
    "ended": bool,
    "halted": bool,
    "halt_reason": NotRequired[str | None],
    "symbols": list[str],
    "any_symbol": NotRequired[bool],
    "masked": NotRequired[bool],
    "forked_from": NotRequired[str | None],
    "traders": int,
    "has_signals": NotRequired[bool],
})
FloorListFloors2 = TypedDict("FloorListFloors2", {
    "floor": str,
    "error": str,
})
FloorList = TypedDict("FloorList", {
    "floors": list[FloorListFloors | FloorListFloors2],
})
FloorStandingsStandingsVsCash = TypedDict("FloorStandingsStandingsVsCash", {
    "mean_pct": float,
    "low_pct": float | None,
    "high_pct": float | None,
})
FloorStandingsStandings = TypedDict("FloorStandingsStandings", {
    "rank": int,
    "entrant": str,
    "return_pct": float,
    "edge": bool,
    "tied": bool,
    "worst_rank": int,
    "vs_cash": FloorStandingsStandingsVsCash,
    "vs_hold": FloorStandingsStandingsVsCash,
    "vs_random": FloorStandingsStandingsVsCash,
    "vs_leader": FloorStandingsStandingsVsCash | None,
    "kind": str,
    "max_drawdown_pct": float,
    "exposure_pct": float,
    "turnover": float,
    "trades": int,
    "liquidations": int,
    "refusals": int,
    "pauses": int,
    "cut_short": int,
    "tokens": int,
})
FloorStandingsCalibration = TypedDict("FloorStandingsCalibration", {
    "entrant": str,
    "from_pct": int,
    "to_pct": int,
    "forecasts": int,
    "stated_pct": float,
    "won_pct": float,
})
FloorStandings = TypedDict("FloorStandings", {
    "floor": str,
    "period": str,
    "verdict": Literal["unfinished"] | Literal["winner"] | Literal["tie"] | Literal["no_edge"] | Literal["too_early"],
    "summary": str,
    "winner": str | None,
    "samples": int,
    "more_to_settle": int | None,
    "comparisons": int,
    "earlier_attempts": int,
    "buy_and_hold_pct": float,
    "standings": list[FloorStandingsStandings],
    "calibration": NotRequired[list[FloorStandingsCalibration]],
})
FloorBackup = TypedDict("FloorBackup", {
    "floor": str,
    "entries": int,
    "head": str,
})
FloorMove = TypedDict("FloorMove", {
    "floor": str,
    "entries": int,
    "head": str,
    "home": str,
    "journal": str | None,
})
FloorRemove = TypedDict("FloorRemove", {
    "floor": str,
    "tokens_revoked": int,
})
TraderAdd = TypedDict("TraderAdd", {
    "trader": str,
    "wallet_id": str,
    "token": NotRequired[str | None],
})
TraderListTraders = TypedDict("TraderListTraders", {
    "trader": str,
    "wallet_id": str,
    "status": Literal["active", "paused", "investigating"],
    "specialization": str | None,
    "equity": str,
    "open_positions": int,
    "closed_trades": int,
})
TraderList = TypedDict("TraderList", {
    "traders": list[TraderListTraders],
})
TraderStatusPositionSummary = TypedDict("TraderStatusPositionSummary", {
    "symbol": str,
    "side": Literal["long", "short"],
    "quantity": str,
})
TraderStatusRestriction = TypedDict("TraderStatusRestriction", {
    "max_notional": NotRequired[str | None],
    "max_leverage": NotRequired[str | None],
    "symbols": NotRequired[list[str] | None],
})
TraderStatus = TypedDict("TraderStatus", {
    "trader": str,
    "status": Literal["active", "paused", "investigating"],
    "reason": str | None,
    "wallet_id": str,
    "specialization": str | None,
    "position_summary": list[TraderStatusPositionSummary],
    "holds_at": NotRequired[list[str]],
    "config": NotRequired[dict[str, Any] | None],
    "refused": NotRequired[StrategyStartRefused | None],
    "restriction": NotRequired[TraderStatusRestriction | None],
})
AlertListAlertsEvidence = TypedDict("AlertListAlertsEvidence", {
    "measure": str,
    "observed": int,
    "usual": int,
    "calls": NotRequired[dict[str, int]],
    "with": NotRequired[str | None],
})
AlertListAlerts = TypedDict("AlertListAlerts", {
    "alert_id": int,
    "trader": str,
    "alert_type": Literal["unusual_frequency", "outsized_position", "coordinated_behavior", "repeated_failures", "anomalous_queries", "pattern_deviation"],
    "severity": Literal["low", "medium", "high", "critical"],
    "timestamp": str,
    "evidence": AlertListAlertsEvidence,
    "entry": int,
    "pending": bool,
})
AlertList = TypedDict("AlertList", {
    "alerts": list[AlertListAlerts],
})
MonitorStatus = TypedDict("MonitorStatus", {
    "active": bool,
    "conductor_rules": bool,
    "traders_monitored": int,
    "traders_learned": int,
    "calls_seen": int,
    "alerts_pending": int,
    "model_freshness": str | None,
})
ConductorVeto = TypedDict("ConductorVeto", {
    "trader": str,
    "cancelled": list[str],
})
ConductorInvestigate = TypedDict("ConductorInvestigate", {
    "trader": str,
    "status": Literal["active", "paused", "investigating"],
    "reason": str | None,
    "wallet_id": str,
    "specialization": str | None,
    "position_summary": list[TraderStatusPositionSummary],
    "holds_at": NotRequired[list[str]],
    "config": NotRequired[dict[str, Any] | None],
    "refused": NotRequired[StrategyStartRefused | None],
    "restriction": NotRequired[TraderStatusRestriction | None],
    "alerts": list[AlertListAlerts],
})
ConductorDismiss = TypedDict("ConductorDismiss", {
    "trader": str,
    "alerts_pending": int,
})
ConductorLogDecisions = TypedDict("ConductorLogDecisions", {
    "time": str,
    "trader": str,
    "action": Literal["veto", "pause", "investigate", "restrict", "dismiss", "resume"],
    "by": Literal["operator", "rule"] | Literal["restriction"],
    "reason": NotRequired[str | None],
    "alert_id": NotRequired[int | None],
    "order_id": NotRequired[str | None],
    "restriction": NotRequired[TraderStatusRestriction | None],
    "entry": int,
})
ConductorLog = TypedDict("ConductorLog", {
    "decisions": list[ConductorLogDecisions],
})
ArenaListArenas = TypedDict("ArenaListArenas", {
    "arena": str,
    "episodes": int,
    "repeats": int,
    "played": int,
    "planned": int,
    "entrants": int,
    "finished": bool,
    "created_at": str,
})
ArenaList = TypedDict("ArenaList", {
    "arenas": list[ArenaListArenas],
})
ArenaShowProbe = TypedDict("ArenaShowProbe", {
    "entrant": str,
    "masked_pct": float,
    "unmasked_pct": float,
    "gap": FloorStandingsStandingsVsCash,
    "suspect": bool,
})
ArenaShow = TypedDict("ArenaShow", {
    "arena": str,
    "episodes": int,
    "repeats": int,
    "played": int,
    "planned": int,
    "verdict": Literal["unfinished"] | Literal["winner"] | Literal["tie"] | Literal["no_edge"] | Literal["too_early"],
    "summary": str,
    "winner": str | None,
    "samples": int,
    "more_to_settle": int | None,
    "comparisons": int,
    "earlier_attempts": int,
    "buy_and_hold_pct": float,
    "standings": list[FloorStandingsStandings],
    "calibration": NotRequired[list[FloorStandingsCalibration]],
    "waiting_for": NotRequired[list[str]],
    "probe": NotRequired[list[ArenaShowProbe]],
})
ArenaResultsResults = TypedDict("ArenaResultsResults", {
    "episode": int,
    "repeat": int,
    "probe": bool,
    "regime": Literal["calm", "trending", "crashing"] | None,
    "start": NotRequired[str | None],
    "entrant": str,
    "floor": str | None,
    "return_pct": float,
    "buy_and_hold_pct": float,
    "max_drawdown_pct": float,
    "trades": int,
    "liquidations": int,
    "refusals": int,
    "pauses": int,
    "cut_short": int,
    "tokens": int,
    "curve_pct": NotRequired[list[float] | None],
})
ArenaResults = TypedDict("ArenaResults", {
    "results": list[ArenaResultsResults],
})
ArenaNext = TypedDict("ArenaNext", {
    "done": bool,
    "floor": str,
    "episode": int,
    "episodes": int,
})
ScenarioSave = TypedDict("ScenarioSave", {
    "files": list[str],
    "position_id": str,
    "net_pnl": str,
    "start": str,
    "end": str,
    "max_trade_loss_pct": str,
    "needs_entrant": bool,
    "next": str,
})
DocumentCheckFindings = TypedDict("DocumentCheckFindings", {
    "severity": Literal["error", "warning"],
    "code": str,
    "field_path": str,
    "message": str,
    "detail": NotRequired[str | None],
})
DocumentCheck = TypedDict("DocumentCheck", {
    "kind": Literal["agent_research_cycle", "agent_market_context", "agent_trade_thesis", "position_management_thesis", "paper_autonomy_profile", "portfolio_risk_policy", "audited_intent_handoff"],
    "document_id": str,
    "findings": list[DocumentCheckFindings],
})
ContextAudit = TypedDict("ContextAudit", {
    "ok": bool,
    "context_id": str,
    "symbol": str,
    "mode": str | None,
    "generated_at": str | None,
    "accepted_families": list[str],
    "rejected_families": list[str],
    "accepted_endpoints": list[str],
    "findings": list[DocumentCheckFindings],
    "errors": list[str],
    "warnings": list[str],
    "allowed_market_context_families": list[str],
    "safety_boundary_enforced": bool,
})
ContextBuild = TypedDict("ContextBuild", {
    "context_id": str,
    "symbol": str,
    "generated_at": str,
    "last_price": str | None,
    "bid": str | None,
    "ask": str | None,
    "price_change_pct": str | None,
    "accepted_families": list[str],
    "rejected_families": list[str],
    "findings": list[DocumentCheckFindings],
    "context": NotRequired[Any],
})
ContextRunPaperSizingDirection = TypedDict("ContextRunPaperSizingDirection", {
    "value": Literal["LONG", "SHORT", "WATCH_ONLY"],
    "source": Literal["argument", "thesis", "profile"] | Literal["exits"] | Literal["position"],
})
ContextRunPaperSizingRequestedMarginUsdt = TypedDict("ContextRunPaperSizingRequestedMarginUsdt", {
    "value": str,
    "source": Literal["argument", "thesis", "profile"] | Literal["exits"] | Literal["position"],
})
ContextRunPaperSizingMaxHoldingMinutes = TypedDict("ContextRunPaperSizingMaxHoldingMinutes", {
    "value": int,
    "source": Literal["argument", "thesis", "profile"] | Literal["exits"] | Literal["position"],
})
ContextRunPaperSizing = TypedDict("ContextRunPaperSizing", {
    "direction": NotRequired[ContextRunPaperSizingDirection | None],
    "requested_margin_usdt": NotRequired[ContextRunPaperSizingRequestedMarginUsdt | None],
    "requested_notional_usdt": NotRequired[ContextRunPaperSizingRequestedMarginUsdt | None],
    "paper_leverage": NotRequired[ContextRunPaperSizingRequestedMarginUsdt | None],
    "stop_loss_price": NotRequired[ContextRunPaperSizingRequestedMarginUsdt | None],
    "stop_loss_bps": NotRequired[ContextRunPaperSizingRequestedMarginUsdt | None],
    "take_profit_price": NotRequired[ContextRunPaperSizingRequestedMarginUsdt | None],
    "take_profit_bps": NotRequired[ContextRunPaperSizingRequestedMarginUsdt | None],
    "max_holding_minutes": NotRequired[ContextRunPaperSizingMaxHoldingMinutes | None],
})
ContextRunRiskDecision = TypedDict("ContextRunRiskDecision", {
    "decision": Literal["ALLOW", "REJECT", "WATCH_ONLY"],
    "reasons": list[str],
    "checks": list[TradeExplainChecks],
})
ContextRunPaperExecution = TypedDict("ContextRunPaperExecution", {
    "status": Literal["OPENED", "WORKING", "CANCELLED"],
    "execution_id": str,
    "side": Literal["LONG", "SHORT", "WATCH_ONLY", None],
    "requested_notional_usdt": str | None,
    "position_id": str | None,
    "quantity": str,
    "price": str | None,
    "notional_usdt": str,
    "fee_usdt": str,
    "cancel_reason": Literal["requested", "paused", "vetoed", "restricted", "policy", "halted", "delisted", "insufficient_margin", "past_exit", "too_small", "book_exhausted", "position_closed", "superseded", None],
})
ContextRun = TypedDict("ContextRun", {
    "decision": Literal["ALLOW", "REJECT", "WATCH_ONLY"],
    "order_id": str | None,
    "selected_symbol": str,
    "context_id": str,
    "paper_sizing": ContextRunPaperSizing,
    "risk_decision": ContextRunRiskDecision,
    "paper_execution": ContextRunPaperExecution | None,
    "findings": list[DocumentCheckFindings],
})
PositionManagePaperExecution = TypedDict("PositionManagePaperExecution", {
    "position_id": str | None,
    "quantity": str,
    "price": str | None,
    "notional_usdt": str,
    "fee_usdt": str,
    "cancel_reason": Literal["requested", "paused", "vetoed", "restricted", "policy", "halted", "delisted", "insufficient_margin", "past_exit", "too_small", "book_exhausted", "position_closed", "superseded", None],
})
PositionManage = TypedDict("PositionManage", {
    "status": Literal["HELD", "NOOP", "APPLIED", "WATCH_ONLY"],
    "action": Literal["hold", "noop", "close", "adjust_exit", "add", "reduce"],
    "action_id": str,
    "position_id": str | None,
    "ledger_mutated": bool,
    "updated_fields": list[str],
    "order_id": str | None,
    "order_status": Literal["working", "filled", "cancelled", None],
    "paper_execution": PositionManagePaperExecution | None,
    "reasons": list[str],
    "checks": list[TradeExplainChecks],
    "findings": list[DocumentCheckFindings],
})
IntentHandoff = TypedDict("IntentHandoff", {
    "handoff": Any,
})
PolicySetLimits = TypedDict("PolicySetLimits", {
    "max_daily_loss_usdt": float | str | None,
    "max_drawdown_usdt": float | str | None,
    "max_consecutive_losses": float | str | None,
    "max_open_positions": float | str | None,
    "max_positions_per_symbol": float | str | None,
    "max_symbol_notional_usdt": float | str | None,
    "max_total_notional_usdt": float | str | None,
    "max_symbol_risk_usdt": float | str | None,
    "max_symbol_risk_pct": float | str | None,
    "max_leverage": float | str | None,
    "min_agent_confidence": float | str | None,
    "cooldown_minutes_after_reject": float | str | None,
    "cooldown_minutes_after_close": float | str | None,
    "abnormal_move_halt_bps": float | str | None,
})
PolicySetStanding = TypedDict("PolicySetStanding", {
    "trader": str,
    "daily_loss_usdt": str,
    "drawdown_usdt": str,
    "consecutive_losses": int,
    "last_close": str | None,
    "last_reject": str | None,
})
PolicySet = TypedDict("PolicySet", {
    "kill_switch": bool,
    "new_entries_enabled": bool,
    "limits": PolicySetLimits,
    "blocked_symbols": list[str],
    "blocked_sides": list[Literal["LONG", "SHORT", "WATCH_ONLY"]],
    "blocked_signal_types": list[str],
    "standing": PolicySetStanding | None,
    "findings": NotRequired[list[DocumentCheckFindings]],
})
ProfileInit = TypedDict("ProfileInit", {
    "enabled": bool,
    "forced_off_by": str | None,
    "numbers": ContextRunPaperSizing | None,
    "direction_policy": Literal["price_momentum", "price_momentum_on_conflict", "taker_flow", "sheet_signal", "source_signal", "sheet_signal_or_taker_flow", None],
})
SignalDatasetsDatasets = TypedDict("SignalDatasetsDatasets", {
    "key": str,
    "data_mode": str,
    "layout": Literal["flow", "panel", "events", "table"],
    "source": str,
    "tab_name": str | None,
})
SignalDatasets = TypedDict("SignalDatasets", {
    "datasets": list[SignalDatasetsDatasets],
})
SignalReadEventsRelatedAnomalyPanel = TypedDict("SignalReadEventsRelatedAnomalyPanel", {
    "raw_symbol": str,
    "normalized_symbol": str,
    "row_index": int,
    "section": str,
    "source_values": dict[str, Any],
})
SignalReadEvents = TypedDict("SignalReadEvents", {
    "event_id": str,
    "row_index": int,
    "time": str,
    "source_time_bj": str,
    "symbol": str,
    "raw_symbol": str,
    "period": str,
    "signal_type": str,
    "content": str,
    "source_values": dict[str, Any],
    "related_anomaly_panel": NotRequired[SignalReadEventsRelatedAnomalyPanel | None],
})
SignalReadEvents2 = TypedDict("SignalReadEvents2", {
    "event_id": str,
    "row_index": int,
    "time": str,
    "source_time_bj": str,
    "content": str,
})
SignalReadSections = TypedDict("SignalReadSections", {
    "name": str,
    "row_count": int,
})
SignalReadRejected = TypedDict("SignalReadRejected", {
    "row_index": int,
    "reason": str,
    "value": str,
})
SignalReadSourceError = TypedDict("SignalReadSourceError", {
    "dataset_key": str,
    "returncode": int,
    "code": str,
    "stderr": str,
})
SignalRead = TypedDict("SignalRead", {
    "dataset_key": str,
    "payload": Literal["rows", "signal_flow_events", "signal_events", "anomaly_symbols", "anomaly_signal_events", "sheet_events", None],
    "untrusted": bool,
    "total": int,
    "meta": NotRequired[list[str]],
    "headers": NotRequired[list[str]],
    "events": NotRequired[list[SignalReadEvents | SignalReadEvents2] | None],
    "rows": NotRequired[list[dict[str, Any]] | None],
    "symbols": NotRequired[list[str] | None],
    "sections": NotRequired[list[SignalReadSections]],
    "rejected_count": int,
    "rejected": NotRequired[list[SignalReadRejected]],
    "duplicate_count": int,
    "duplicates": NotRequired[list[int]],
    "input_sources": NotRequired[list[str]],
    "source_error": NotRequired[SignalReadSourceError | None],
})
LoopRunLatestEvent = TypedDict("LoopRunLatestEvent", {
    "event_id": str,
    "time": str,
    "symbol": str,
    "signal_type": str,
})
LoopRunErrors = TypedDict("LoopRunErrors", {
    "step": str,
    "code": str,
    "message": NotRequired[str | None],
    "feed": bool,
})
LoopRun = TypedDict("LoopRun", {
    "cycle": int,
    "time": str,
    "action": Literal["SKIPPED_NO_EVENT", "SKIPPED_DUPLICATE_EVENT", "SKIPPED_STALE_EVENT", "ERROR"] | Literal["PROCESSED"] | Literal["SKIPPED_NO_THESIS"],
    "latest_event": LoopRunLatestEvent | None,
    "decision": str | None,
    "reason": str | None,
    "order_id": str | None,
    "audit_id": str | None,
    "waiting": int,
    "errors": list[LoopRunErrors],
    "equity_usdt": str,
})
LoopStartHeartbeat = TypedDict("LoopStartHeartbeat", {
    "status": Literal["fresh", "stale", "missing"],
    "age_seconds": int | None,
    "limit_seconds": int,
})
LoopStartArchive = TypedDict("LoopStartArchive", {
    "cycle_count": int,
    "opened_count": int,
    "rejected_count": int,
    "cycle_counts": dict[str, int],
    "reasons": dict[str, int],
})
LoopStart = TypedDict("LoopStart", {
    "event": NotRequired[str | None],
    "state": str,
    "running": bool,
    "pid": int | None,
    "last_cycle": LoopRun | None,
    "heartbeat": LoopStartHeartbeat,
    "archive": LoopStartArchive,
    "log": str,
})
ReportPaperSummary = TypedDict("ReportPaperSummary", {
    "equity_usdt": str,
    "cash_balance_usdt": str,
    "deposits_usdt": str,
    "realized_pnl_usdt": str,
    "unrealized_pnl_usdt": str,
    "fees_usdt": str,
    "funding_usdt": str,
    "open_positions_count": int,
    "closed_positions_count": int,
    "paper_orders_count": int,
    "fills_count": int,
})
ReportPaperPaperAccountState = TypedDict("ReportPaperPaperAccountState", {
    "available_usdt": str,
    "margin_used_usdt": str,
    "reserved_usdt": str,
})
ReportPaperMetrics = TypedDict("ReportPaperMetrics", {
    "trade_count": int,
    "win_rate": str | None,
    "net_pnl_usdt": str,
    "profit_factor": str | None,
})
ReportPaperEquityCurveTail = TypedDict("ReportPaperEquityCurveTail", {
    "date": str,
    "net_pnl_usdt": str,
    "cash_balance_usdt": str,
})
ReportPaper = TypedDict("ReportPaper", {
    "trader": str,
    "status": Literal["active", "paused", "investigating"],
    "summary": ReportPaperSummary,
    "paper_account_state": ReportPaperPaperAccountState,
    "metrics": ReportPaperMetrics,
    "open_positions": list[AccountShowPositions],
    "closed_positions": list[ChartFillsTrades],
    "recent_paper_orders": list[AccountShowOrders],
    "recent_fills": list[ChartFillsFills],
    "equity_curve_tail": list[ReportPaperEquityCurveTail],
})
ReportJournal = TypedDict("ReportJournal", {
    "chain_valid": bool,
    "record_count": int,
    "run_count": int,
    "head": str | None,
    "event_type_counts": dict[str, int],
    "refusal_counts": dict[str, int],
})
ReportHealthAlerts = TypedDict("ReportHealthAlerts", {
    "kind": str,
    "detail": str,
})
ReportHealthServiceState = TypedDict("ReportHealthServiceState", {
    "state": str,
    "running": bool,
    "pid": int | None,
    "last_cycle": LoopRun | None,
})
ReportHealthArchive = TypedDict("ReportHealthArchive", {
    "cycle_count": int,
})
ReportHealthAuditJournal = TypedDict("ReportHealthAuditJournal", {
    "record_count": int,
    "head": str,
    "chain_valid": bool | None,
})
ReportHealth = TypedDict("ReportHealth", {
    "status": str,
    "alerts": list[ReportHealthAlerts],
    "heartbeat": LoopStartHeartbeat,
    "service_state": ReportHealthServiceState,
    "ledger": ReportPaperSummary | None,
    "archive": ReportHealthArchive,
    "audit_journal": ReportHealthAuditJournal,
})
ReportDailyDay = TypedDict("ReportDailyDay", {
    "net_pnl_usdt": str,
    "realized_pnl_usdt": str,
    "fees_usdt": str,
    "funding_usdt": str,
    "paper_orders_count": int,
    "fills_count": int,
})
ReportDailyAlerts = TypedDict("ReportDailyAlerts", {
    "id": str,
    "kind": str,
    "time": str | None,
    "text": str,
    "parse_mode": str,
})
ReportDaily = TypedDict("ReportDaily", {
    "date": str,
    "trader": str,
    "day": ReportDailyDay,
    "metrics": ReportPaperMetrics,
    "ledger_summary": ReportPaperSummary,
    "cycle_count": int,
    "opened_count": int,
    "rejected_count": int,
    "cycle_counts": dict[str, int],
    "reasons": dict[str, int],
    "trades": list[ChartFillsTrades],
    "fills": list[ChartFillsFills],
    "alerts": list[ReportDailyAlerts],
})
ReportAlerts = TypedDict("ReportAlerts", {
    "alerts": list[ReportDailyAlerts],
})
ReportReplayMismatch = TypedDict("ReportReplayMismatch", {
    "audit_id": str,
    "command": str,
    "recorded_rules_version": int,
    "current_rules_version": int,
})
ReportReplayDecisionQuality = TypedDict("ReportReplayDecisionQuality", {
    "open_rate": str | None,
})
ReportReplayPaperBacktestMetrics = TypedDict("ReportReplayPaperBacktestMetrics", {
    "trade_count": int,
    "win_rate": str | None,
    "net_pnl_usdt": str,
    "profit_factor": str | None,
    "max_drawdown_usdt": str,
    "net_return_pct": str | None,
})
ReportReplayPaperBacktest = TypedDict("ReportReplayPaperBacktest", {
    "metrics": ReportReplayPaperBacktestMetrics,
})
ReportReplay = TypedDict("ReportReplay", {
    "identical": bool,
    "mismatch": NotRequired[ReportReplayMismatch | None],
    "entries": int,
    "actions": int,
    "head": str,
    "archive": LoopStartArchive,
    "decision_quality": ReportReplayDecisionQuality,
    "trader": str,
    "paper_backtest": ReportReplayPaperBacktest,
    "decision_trace": list[LoopRun],
})
ReportReviewMetricsBySymbol = TypedDict("ReportReviewMetricsBySymbol", {
    "name": str,
    "trade_count": int,
    "win_rate": str | None,
    "net_pnl_usdt": str,
    "profit_factor": str | None,
})
ReportReviewMetrics = TypedDict("ReportReviewMetrics", {
    "overall": ReportPaperMetrics,
    "by_symbol": list[ReportReviewMetricsBySymbol],
    "by_side": list[ReportReviewMetricsBySymbol],
    "by_signal_type": list[ReportReviewMetricsBySymbol],
})
ReportReviewThresholds = TypedDict("ReportReviewThresholds", {
    "group": str,
    "min_trades": int,
    "min_net_loss_usdt": str,
    "max_win_rate": str,
})
ReportReviewRecommendations = TypedDict("ReportReviewRecommendations", {
    "blocked_symbols": list[str],
    "blocked_sides": list[Literal["LONG", "SHORT", "WATCH_ONLY"]],
    "blocked_signal_types": list[str],
})
ReportReview = TypedDict("ReportReview", {
    "trader": str,
    "review_status": str,
    "metrics": ReportReviewMetrics,
    "thresholds": list[ReportReviewThresholds],
    "recommendations": ReportReviewRecommendations,
    "saved": bool,
})
ReportHtml = TypedDict("ReportHtml", {
    "path": str,
    "bytes": int,
})
AlertSetupOutlets = TypedDict("AlertSetupOutlets", {
    "outlet": str,
    "delivered": int,
    "last_error": str | None,
})
AlertSetup = TypedDict("AlertSetup", {
    "outlets": list[AlertSetupOutlets],
})
AgentGuidePromptTemplates = TypedDict("AgentGuidePromptTemplates", {
    "id": str,
    "summary": str,
    "language": str,
    "path": str,
    "template": NotRequired[str | None],
})
AgentGuide = TypedDict("AgentGuide", {
    "hard_boundaries": list[str],
    "sizing_contract": str,
    "exit_contract": str,
    "endpoint_policy": list[str],
    "prompt_templates": list[AgentGuidePromptTemplates],
})
SkillInstall = TypedDict("SkillInstall", {
    "path": str,
    "written": list[str],
})
TurnListTurns = TypedDict("TurnListTurns", {
    "turn": int,
    "at": str,
    "outcome": Literal["out_of_time", "budget_spent", "paused"] | Literal["done"] | Literal["untidy"] | Literal["failed"] | Literal["skipped"] | Literal["interrupted"] | None,
    "calls": int,
    "input_tokens": int,
    "output_tokens": int,
    "detail": str | None,
})
TurnList = TypedDict("TurnList", {
    "turns": list[TurnListTurns],
})
TurnShowStepsBriefedTools = TypedDict("TurnShowStepsBriefedTools", {
    "name": str,
    "description": str,
    "input_schema": Any,
})
TurnShowStepsBriefed = TypedDict("TurnShowStepsBriefed", {
    "model": str,
    "system": str,
    "tools": list[TurnShowStepsBriefedTools],
    "reply_tokens": int,
    "options": dict[str, Any],
})
TurnShowSteps = TypedDict("TurnShowSteps", {
    "briefed": TurnShowStepsBriefed,
})
TurnShowSteps2 = TypedDict("TurnShowSteps2", {
    "told": str,
})
TurnShowStepsRepliedCalls = TypedDict("TurnShowStepsRepliedCalls", {
    "id": str,
    "name": str,
    "arguments": str,
})
TurnShowStepsRepliedUsage = TypedDict("TurnShowStepsRepliedUsage", {
    "input_tokens": int,
    "output_tokens": int,
    "estimated": NotRequired[bool],
})
TurnShowStepsReplied = TypedDict("TurnShowStepsReplied", {
    "text": str,
    "calls": list[TurnShowStepsRepliedCalls],
    "cut_short": bool,
    "usage": TurnShowStepsRepliedUsage,
    "message": Any,
})
TurnShowSteps3 = TypedDict("TurnShowSteps3", {
    "replied": TurnShowStepsReplied,
})
TurnShowStepsFailed = TypedDict("TurnShowStepsFailed", {
    "code": str,
    "details": dict[str, Any],
})
TurnShowSteps4 = TypedDict("TurnShowSteps4", {
    "failed": TurnShowStepsFailed,
})
TurnShowStepsAnswered = TypedDict("TurnShowStepsAnswered", {
    "call_id": str,
    "ok": bool,
    "content": str,
})
TurnShowSteps5 = TypedDict("TurnShowSteps5", {
    "answered": TurnShowStepsAnswered,
})
TurnShowSteps6 = TypedDict("TurnShowSteps6", {
    "noted": str,
})
TurnShowSteps7 = TypedDict("TurnShowSteps7", {
    "admitted": str,
})
TurnShowStepsEnded = TypedDict("TurnShowStepsEnded", {
    "outcome": Literal["out_of_time", "budget_spent", "paused"] | Literal["done"] | Literal["untidy"] | Literal["failed"] | Literal["skipped"] | Literal["interrupted"],
    "detail": str | None,
})
TurnShowSteps8 = TypedDict("TurnShowSteps8", {
    "ended": TurnShowStepsEnded,
})
TurnShow = TypedDict("TurnShow", {
    "turn": int,
    "steps": list[Literal["began"] | TurnShowSteps | TurnShowSteps2 | Literal["asked"] | TurnShowSteps3 | TurnShowSteps4 | TurnShowSteps5 | TurnShowSteps6 | TurnShowSteps7 | TurnShowSteps8],
})
TokenCreate = TypedDict("TokenCreate", {
    "token_id": str,
    "seat": Literal["operator", "trader", "viewer", "bridge", "newcomer"],
    "floor": str | None,
    "trader": str | None,
    "revoked": bool,
    "expires_at": NotRequired[str | None],
    "token": NotRequired[str | None],
})
TokenList = TypedDict("TokenList", {
    "tokens": list[TokenCreate],
})
JournalListEntries = TypedDict("JournalListEntries", {
    "audit_id": str,
    "at": str | None,
    "seat": Literal["operator", "trader", "viewer", "bridge", "newcomer"],
    "trader": str | None,
    "command": str,
    "ok": bool,
    "error": NotRequired[str | None],
})
JournalList = TypedDict("JournalList", {
    "entries": list[JournalListEntries],
})
JournalShow = TypedDict("JournalShow", {
    "audit_id": str,
    "at": str | None,
    "seat": Literal["operator", "trader", "viewer", "bridge", "newcomer"],
    "trader": str | None,
    "command": str,
    "ok": bool,
    "error": NotRequired[str | None],
    "request_id": str | None,
    "rules_version": int,
    "hash": NotRequired[str | None],
    "args": Any,
    "actions": list[Any],
    "events": list[Any],
    "outcome": Any,
})
JournalVerify = TypedDict("JournalVerify", {
    "sound": bool,
    "entries": int,
    "head": str,
})
JournalReplay = TypedDict("JournalReplay", {
    "identical": bool,
    "entries": int,
    "actions": int,
    "mismatch": NotRequired[ReportReplayMismatch | None],
})
JournalReindex = TypedDict("JournalReindex", {
    "entries": int,
})
BundleExport = TypedDict("BundleExport", {
    "head": str,
    "signer": str,
    "floors": int,
    "entries": int,
    "with_data": bool,
    "files": int,
    "documents": int,
})
BundleVerifyScores = TypedDict("BundleVerifyScores", {
    "trader": str,
    "deposits": str,
    "equity": str,
    "realized_pnl": str,
    "unrealized_pnl": str,
    "fees": str,
    "funding": str,
    "fills": int,
    "trades": int,
})
BundleVerify = TypedDict("BundleVerify", {
    "head": str,
    "signer": str,
    "floors": int,
    "entries": int,
    "with_data": bool,
    "files": int,
    "documents": int,
    "actions": int,
    "floor": NotRequired[str],
    "clock": NotRequired[Literal["replay", "live", "context"]],
    "masked": NotRequired[bool],
    "forked_from": NotRequired[str | None],
    "start": NotRequired[str],
    "now": NotRequired[str],
    "ended": NotRequired[bool],
    "costs": NotRequired[FloorCreateCosts],
    "law": NotRequired[FloorCreateLaw],
    "law_hash": NotRequired[str],
    "scores": NotRequired[list[BundleVerifyScores]],
    "leaderboard": NotRequired[Any],
    "proves": list[str],
    "does_not_prove": list[str],
})
RequestShow = TypedDict("RequestShow", {
    "audit_id": str,
    "at": str | None,
    "seat": Literal["operator", "trader", "viewer", "bridge", "newcomer"],
    "trader": str | None,
    "command": str,
    "ok": bool,
    "error": NotRequired[str | None],
    "reply": Any,
})


class Commands:
    def _send(self, command: str, arguments: dict[str, Any]) -> Reply[Any]:
        raise NotImplementedError

    def help(
        self,
        *,
        topic: Text | None = None,
        limit: int | None = None,
        cursor: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[Help]:
        """List the commands that this seat may call. Start here, then use `describe`.

        topic: A command's first word, such as `order`, or words to search for. It adds summaries.
        """
        return self._send("help", locals())

    def describe(
        self,
        *,
        command: Text,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[Describe]:
        """Show one command's arguments, reply, error codes and a working example.

        command: Such as `order place`.
        """
        return self._send("describe", locals())

    def init(
        self,
        *,
        floor: Text | None = None,
        trader: Text | None = None,
        clock: Literal["replay", "live", "context"] | None = None,
        venue: Literal["binance", "kraken"] | None = None,
        request_id: Text | None = None,
    ) -> Reply[Init]:
        """Make a floor and a trader with 10,000 USDT, and show how to connect an assistant to it.

        The floor is live, on the first venue that answers. Where none does, it is a replay floor named practice, on the stored data or else on a synthetic market. A floor or a trader that exists already is kept as it is.

        floor: Default: the only floor, or else main.
        trader: Default: the floor's only trader, or else agent.
        clock: Insist on this clock.
        venue: Insist on a live floor on this venue.
        """
        return self._send("init", locals())

    def account_show(
        self,
        *,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[AccountShow]:
        """Show the wallet: equity, free cash, open positions and working orders.
        """
        return self._send("account show", locals())

    def market_quote(
        self,
        *,
        symbol: Text,
        market: Literal["perp", "spot"] | None = None,
        as_of: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[MarketQuote]:
        """Read a symbol's last price, with the bar that closed at it.

        as_of: The price as it was known at this time.
        """
        return self._send("market quote", locals())

    def market_bars(
        self,
        *,
        symbol: Text,
        interval: Text | None = None,
        from_: Text | None = None,
        to: Text | None = None,
        as_of: Text | None = None,
        market: Literal["perp", "spot"] | None = None,
        venue: Literal["binance", "kraken"] | None = None,
        limit: int | None = None,
        cursor: Text | None = None,
        adjust: Literal["raw", "splits", "all"] | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[MarketBars]:
        """Read closed bars, by default the newest. Rows are `[time, open, high, low, close, volume]`, oldest first, and `time` is the bar's open.

        interval: Such as `1h`: the floor's own by default, or any multiple of it.
        from_: The first bar's time. With it, pages run forward; without it, back.
        to: Exclusive.
        as_of: Only what was known by this time.
        venue: Default: the floor's, or one that answers.
        adjust: For known splits, or dividends too.
        """
        return self._send("market bars", locals())

    def market_indicator(
        self,
        *,
        symbol: Text,
        expression: Text,
        interval: Text | None = None,
        from_: Text | None = None,
        to: Text | None = None,
        as_of: Text | None = None,
        market: Literal["perp", "spot"] | None = None,
        limit: int | None = None,
        cursor: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[MarketIndicator]:
        """Compute an indicator, or any expression of the rule language, on closed bars, by default the newest. Rows are `[time, value]`, oldest first, and `time` is the bar's open.

        expression: Such as `rsi(close, 14)`; see `strategy reference`.
        interval: Such as `1h`: the floor's own by default, or any multiple of it.
        from_: The first bar's time. With it, pages run forward; without it, back.
        to: Exclusive.
        as_of: Only what was known by this time.
        """
        return self._send("market indicator", locals())

    def market_symbols(
        self,
        *,
        limit: int | None = None,
        cursor: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[MarketSymbols]:
        """List the markets, with each one's tick, step and limits.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("market symbols", locals())

    def market_read(
        self,
        *,
        symbol: Text,
        family: Literal["klines", "order_book_depth", "book_ticker", "24h_ticker", "funding_rate", "premium_index", "open_interest", "open_interest_history", "long_short_ratios", "taker_buy_sell_volume"],
        limit: int | None = None,
        interval: Text | None = None,
        market: Literal["perp", "spot"] | None = None,
        venue: Literal["binance", "kraken"] | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[MarketRead]:
        """Read one family of public data for a symbol: bars, the book, tickers, funding, the premium, open interest, long/short ratios or taker volume. A replay floor answers from its own data, or says that the family is missing.

        family: The ten families of public market data.
        limit: The newest rows, or the best levels of each side. Default 20.
        interval: Of bars and statistics. Default: 5m, or for a replay floor's bars its own.
        venue: Default: the floor's, or the first that answers.
        """
        return self._send("market read", locals())

    def market_bundle(
        self,
        *,
        symbols: Sequence[Text],
        families: Sequence[Literal["klines", "order_book_depth", "book_ticker", "24h_ticker", "funding_rate", "premium_index", "open_interest", "open_interest_history", "long_short_ratios", "taker_buy_sell_volume"]] | None = None,
        limit: int | None = None,
        levels: int | None = None,
        interval: Text | None = None,
        period: Text | None = None,
        market: Literal["perp", "spot"] | None = None,
        venue: Literal["binance", "kraken"] | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[MarketBundle]:
        """Read all ten families for up to five symbols. Those that cannot be had are named in `missing`.

        families: Default: all.
        limit: The newest rows of each list. Default: 12 for one symbol, and fewer for more.
        levels: Levels of each side of the book. Default 5.
        interval: Of bars. Default: `period`, or a replay floor's own.
        period: Of open interest, ratios and taker volume. Default 5m.
        venue: Default: the floor's, or the first that answers.
        """
        return self._send("market bundle", locals())

    def market_snapshot(
        self,
        *,
        symbols: Sequence[Text] | None = None,
        market: Literal["perp", "spot"] | None = None,
        venue: Literal["binance", "kraken"] | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[MarketSnapshot]:
        """Read prices, the day's change, the best bid and ask, and the premium of many symbols in three requests. The families that have no such batch route are named in `left_out`.

        symbols: Default: the 20 most traded, or a replay floor's first 20.
        venue: Default: the floor's, or the first that answers.
        """
        return self._send("market snapshot", locals())

    def market_universe(
        self,
        *,
        search: Text | None = None,
        quote: Text | None = None,
        market: Literal["perp", "spot"] | None = None,
        venue: Literal["binance", "kraken"] | None = None,
        limit: int | None = None,
        cursor: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[MarketUniverse]:
        """List the symbols that can be traded, the most traded first. On a replay floor, its own.

        search: Only symbols that contain this, such as `PEPE`.
        quote: A venue's symbols in this quote asset. Default: USDT.
        venue: Default: the floor's, or the first that answers.
        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("market universe", locals())

    def market_probe(
        self,
        *,
        request_id: Text | None = None,
    ) -> Reply[MarketProbe]:
        """Try each venue's API, archive and stream once, and say which answer from here and why the others do not.
        """
        return self._send("market probe", locals())

    def prediction_list(
        self,
        *,
        symbol: Text | None = None,
        market: Literal["perp", "spot"] | None = None,
        sim_type: Text | None = None,
        limit: int | None = None,
        cursor: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[PredictionList]:
        """List the sims' bounded predictions as of the last close, each with its record so far. Bounds aim to hold 90% of outcomes.

        symbol: By default, each of the floor's in turn.
        sim_type: Only this sim: `statistical`, `market_microstructure`, `amm_liquidity`, `tokenomics_macro`.
        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("prediction list", locals())

    def sim_status(
        self,
        *,
        symbol: Text | None = None,
        market: Literal["perp", "spot"] | None = None,
        sim_type: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[SimStatus]:
        """Show each sim's model, how fresh and how right it is on one symbol, and what data it lacks.

        symbol: By default, the floor's first.
        sim_type: Only this sim: `statistical`, `market_microstructure`, `amm_liquidity`, `tokenomics_macro`.
        """
        return self._send("sim status", locals())

    def chart_bars(
        self,
        *,
        symbol: Text,
        market: Literal["perp", "spot"] | None = None,
        interval: Text | None = None,
        from_: Text | None = None,
        to: Text | None = None,
        as_of: Text | None = None,
        points: int | None = None,
        indicators: Sequence[Text] | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ChartBars]:
        """Read any span of a market as a chart shows it: added up to at most `points` bars.

        Rows are `[time, open, high, low, close, volume]`, oldest first. Unlike in `market bars`, the first and the last may hold only a part of their interval. A named floor answers up to its clock. Without one, the operator reads the store.

        interval: Default: the shortest usual one that fits. With it, the newest `points` bars are returned.
        from_: Default: the first bar's time.
        to: Exclusive.
        as_of: Only what was known by this time.
        points: The most bars to return. Default 40.
        indicators: Expressions of the rule language, such as `ema(close, 50)`, on bars of that interval.
        """
        return self._send("chart bars", locals())

    def chart_equity(
        self,
        *,
        from_: Text | None = None,
        to: Text | None = None,
        points: int | None = None,
        limit: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ChartEquity]:
        """Read equity curves: of the named `trader`, or of those with the best returns.

        Rows are `[time, equity]` at even steps, with open positions at the last close. A fall between two steps does not show.

        from_: Default: the floor's start.
        to: Default: the floor's clock.
        points: The most points of a curve. Default 24.
        limit: The most traders. Default 5.
        """
        return self._send("chart equity", locals())

    def chart_fills(
        self,
        *,
        to: Text | None = None,
        limit: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ChartFills]:
        """List a trader's last fills and closed trades before a time, newest first.

        to: Exclusive. Default: all up to the floor's clock.
        limit: The most rows in each list. Default 8.
        """
        return self._send("chart fills", locals())

    def entity_search(
        self,
        *,
        query: Text,
        as_of: Text | None = None,
        limit: int | None = None,
        cursor: Text | None = None,
        path: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[EntitySearch]:
        """Find companies by a name that they had or had had, a ticker or a CIK.

        query: Words that a name holds, or their beginnings.
        as_of: Only what was known by this time. Default: the floor's clock, or now.
        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        path: For the operator: write every row to this new .parquet or .csv file, in place of pages.
        """
        return self._send("entity search", locals())

    def entity_show(
        self,
        *,
        entity: Text,
        as_of: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[EntityShow]:
        """Show a company under the name that it had at `as_of`, with its former names and its tickers.

        entity: A CIK or a ticker.
        as_of: Only what was known by this time. Default: the floor's clock, or now.
        """
        return self._send("entity show", locals())

    def security_show(
        self,
        *,
        symbol: Text,
        as_of: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[SecurityShow]:
        """Show whose ticker a symbol was at `as_of`, and its tick, step and leverage brackets then.

        symbol: Such as TSLA or BTCUSDT.
        as_of: Only what was known by this time. Default: the floor's clock, or now.
        """
        return self._send("security show", locals())

    def security_actions(
        self,
        *,
        symbol: Text,
        from_: Text | None = None,
        to: Text | None = None,
        as_of: Text | None = None,
        limit: int | None = None,
        cursor: Text | None = None,
        path: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[SecurityActions]:
        """List the splits and dividends known at `as_of`, with the factors that adjust earlier prices.

        symbol: Such as AAPL.
        from_: The first ex-date. With it, pages run forward; without it, back.
        to: Exclusive.
        as_of: Only what was known by this time. Default: the floor's clock, or now.
        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        path: For the operator: write every row to this new .parquet or .csv file, in place of pages.
        """
        return self._send("security actions", locals())

    def etf_holdings(
        self,
        *,
        symbol: Text,
        date: Text | None = None,
        as_of: Text | None = None,
        limit: int | None = None,
        cursor: Text | None = None,
        path: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[EtfHoldings]:
        """Show the newest holdings of a fund that were known at `as_of`.

        symbol: The fund's ticker, such as ARKK.
        date: The latest effective date to show.
        as_of: Only what was known by this time. Default: the floor's clock, or now.
        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        path: For the operator: write every row to this new .parquet or .csv file, in place of pages.
        """
        return self._send("etf holdings", locals())

    def option_chain(
        self,
        *,
        symbol: Text,
        expiry: Text | None = None,
        right: Literal["call", "put"] | None = None,
        min_strike: Text | None = None,
        max_strike: Text | None = None,
        as_of: Text | None = None,
        limit: int | None = None,
        cursor: Text | None = None,
        path: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[OptionChain]:
        """Show the newest quotes known at `as_of` of an underlying's options that had not expired.

        symbol: The underlying, such as BTC or AMD.
        expiry: Only this expiry.
        right: Only calls, or only puts.
        as_of: Only what was known by this time. Default: the floor's clock, or now.
        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        path: For the operator: write every row to this new .parquet or .csv file, in place of pages.
        """
        return self._send("option chain", locals())

    def option_greeks(
        self,
        *,
        contract: Text | None = None,
        as_of: Text | None = None,
        right: Literal["call", "put"] | None = None,
        strike: Text | None = None,
        underlying_price: Text | None = None,
        years: Text | None = None,
        volatility: Text | None = None,
        rate: Text | None = None,
        dividend_yield: Text | None = None,
        model: Literal["black_scholes", "black_76"] | None = None,
        units: Literal["per_point_and_day", "per_unit_and_year"] | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[OptionGreeks]:
        """Give an option's greeks: its provider's and Paperfloor's for a stored contract, or Paperfloor's for your own inputs. With `contract`, an input replaces that of the quote.

        contract: Such as BTC-27SEP24-40000-C, or an OCC symbol.
        as_of: Only what was known by this time. Default: the floor's clock, or now.
        underlying_price: The spot price or, for black_76, the forward.
        years: Until expiry, of 365 days each.
        volatility: A yearly fraction: 0.3 is 30%.
        rate: Continuous, as a yearly fraction. Default 0.
        dividend_yield: Continuous, as a yearly fraction. Default 0.
        model: Default: black_scholes.
        units: Of Paperfloor's vega, theta and rho. Default: per point and day for a contract, as venues quote them, and otherwise per unit and year.
        """
        return self._send("option greeks", locals())

    def filing_list(
        self,
        *,
        entity: Text,
        form: Text | None = None,
        from_: Text | None = None,
        to: Text | None = None,
        as_of: Text | None = None,
        limit: int | None = None,
        cursor: Text | None = None,
        path: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[FilingList]:
        """List a company's filings that were public at `as_of`, by default the newest.

        entity: A CIK or a ticker.
        form: Only this form and its amendments, such as 10-K.
        from_: The first filing date. With it, pages run forward; without it, back.
        to: Exclusive.
        as_of: Only what was known by this time. Default: the floor's clock, or now.
        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        path: For the operator: write every row to this new .parquet or .csv file, in place of pages.
        """
        return self._send("filing list", locals())

    def filing_facts(
        self,
        *,
        entity: Text,
        concept: Text | None = None,
        from_: Text | None = None,
        to: Text | None = None,
        as_of: Text | None = None,
        limit: int | None = None,
        cursor: Text | None = None,
        path: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[FilingFacts]:
        """Read a company's reported figures as they stood at `as_of`. A restated figure keeps its old value until the restatement was accepted.

        entity: A CIK or a ticker.
        concept: Such as Assets or us-gaap:Assets. Without it, the newest figure of every concept.
        from_: The earliest end of a period. With it, pages run forward; without it, back.
        to: Exclusive.
        as_of: Only what was known by this time. Default: the floor's clock, or now.
        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        path: For the operator: write every row to this new .parquet or .csv file, in place of pages.
        """
        return self._send("filing facts", locals())

    def macro_series(
        self,
        *,
        series: Text,
        from_: Text | None = None,
        to: Text | None = None,
        as_of: Text | None = None,
        limit: int | None = None,
        cursor: Text | None = None,
        path: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[MacroSeries]:
        """Read an economic series in the vintage of `as_of`, by default its newest observations.

        series: Such as GDP.
        from_: The first observation's date. With it, pages run forward; without it, back.
        to: Exclusive.
        as_of: Only what was known by this time. Default: the floor's clock, or now.
        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        path: For the operator: write every row to this new .parquet or .csv file, in place of pages.
        """
        return self._send("macro series", locals())

    def macro_vintages(
        self,
        *,
        series: Text,
        date: Text | None = None,
        from_: Text | None = None,
        to: Text | None = None,
        as_of: Text | None = None,
        limit: int | None = None,
        cursor: Text | None = None,
        path: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[MacroVintages]:
        """List the releases that changed an economic series, or every value that one observation has had.

        series: Such as GDP.
        date: Only the observation of this date.
        from_: The first vintage's date. With it, pages run forward; without it, back.
        to: Exclusive.
        as_of: Only what was known by this time. Default: the floor's clock, or now.
        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        path: For the operator: write every row to this new .parquet or .csv file, in place of pages.
        """
        return self._send("macro vintages", locals())

    def facts_list(
        self,
        *,
        family: Literal["entity", "etf", "filing", "macro", "option", "security"] | None = None,
        as_of: Text | None = None,
        limit: int | None = None,
        cursor: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[FactsList]:
        """List the series, companies, securities, funds and underlyings of which something was known.

        family: Only this family.
        as_of: Only what was known by this time. Default: the floor's clock, or now.
        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("facts list", locals())

    def facts_remove(
        self,
        *,
        family: Literal["entity", "etf", "filing", "macro", "option", "security"],
        subject: Text,
        request_id: Text | None = None,
    ) -> Reply[FactsRemove]:
        """Undo a wrong import by removing every fact about one subject. Replay floors and backtests that pinned them keep them.

        subject: As `facts list` names it.
        """
        return self._send("facts remove", locals())

    def order_place(
        self,
        *,
        symbol: Text,
        side: Literal["buy", "sell"],
        type: Literal["market", "limit", "stop"] | None = None,
        price: Text | None = None,
        quantity: Text | None = None,
        notional: Text | None = None,
        margin: Text | None = None,
        leverage: Text | None = None,
        stop_loss: Text | None = None,
        stop_loss_pct: Text | None = None,
        stop_loss_distance: Text | None = None,
        take_profit: Text | None = None,
        take_profit_pct: Text | None = None,
        take_profit_distance: Text | None = None,
        trailing_stop_pct: Text | None = None,
        trailing_stop_distance: Text | None = None,
        max_holding_minutes: int | None = None,
        position_id: Text | None = None,
        allow_multiple: bool | None = None,
        market: Literal["perp", "spot"] | None = None,
        confidence: Text | None = None,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[OrderPlace]:
        """Place a paper order. To open a perpetual position give one size, a leverage and a stop; an order against an open position reduces it. It fills from the book on a live floor, and from the next bar on a replay floor.

        type: Default: market.
        price: A limit order's limit, or a stop order's trigger.
        quantity: The size in the base asset.
        notional: The size in the quote currency.
        margin: The size as margin: the notional is margin times leverage.
        leverage: Needed to open a perpetual; none on spot.
        stop_loss: The stop, as a price.
        stop_loss_pct: The stop, as a percentage of the first fill price.
        stop_loss_distance: The stop, as a price distance from the first fill.
        take_profit: The target, as a price.
        take_profit_pct: The target, as a percentage of the first fill price.
        take_profit_distance: The target, as a price distance from the first fill.
        trailing_stop_pct: A stop that follows the best price by this percentage.
        trailing_stop_distance: A stop that follows the best price at this price distance.
        max_holding_minutes: Close the position once it has been held this long.
        position_id: The position to add to or reduce.
        allow_multiple: Open a second position on the same side.
        market: Picks spot where the floor has both markets.
        confidence: Your chance that it makes money, from 0 to 1. Only scored.
        reason: Why; kept in the journal.
        """
        return self._send("order place", locals())

    def order_cancel(
        self,
        *,
        order_id: Text,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[OrderPlace]:
        """Cancel what is left of a working order.

        reason: Why; kept in the journal.
        """
        return self._send("order cancel", locals())

    def order_list(
        self,
        *,
        limit: int | None = None,
        cursor: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[OrderList]:
        """List orders, oldest first: working, filled and cancelled, with the reason.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("order list", locals())

    def position_update(
        self,
        *,
        symbol: Text | None = None,
        position_id: Text | None = None,
        market: Literal["perp", "spot"] | None = None,
        stop_loss: Text | None = None,
        stop_loss_pct: Text | None = None,
        stop_loss_distance: Text | None = None,
        take_profit: Text | None = None,
        take_profit_pct: Text | None = None,
        take_profit_distance: Text | None = None,
        trailing_stop_pct: Text | None = None,
        trailing_stop_distance: Text | None = None,
        max_holding_minutes: int | None = None,
        clear: Sequence[Literal["stop_loss", "take_profit", "trailing_stop", "time_stop"]] | None = None,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[AccountShowPositions]:
        """Change an open position's exits. Those not named stay, and percentages count from the entry.

        symbol: Enough where the symbol has one position.
        market: Picks spot where the floor has both markets.
        stop_loss: The stop, as a price.
        stop_loss_pct: The stop, as a percentage of the first fill price.
        stop_loss_distance: The stop, as a price distance from the first fill.
        take_profit: The target, as a price.
        take_profit_pct: The target, as a percentage of the first fill price.
        take_profit_distance: The target, as a price distance from the first fill.
        trailing_stop_pct: A stop that follows the best price by this percentage.
        trailing_stop_distance: A stop that follows the best price at this price distance.
        max_holding_minutes: Close the position once it has been held this long.
        clear: Exits to remove.
        reason: Why; kept in the journal.
        """
        return self._send("position update", locals())

    def position_close(
        self,
        *,
        symbol: Text | None = None,
        position_id: Text | None = None,
        market: Literal["perp", "spot"] | None = None,
        quantity: Text | None = None,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[OrderPlace]:
        """Close a position, or a part of it, with a market order.

        symbol: Enough where the symbol has one position.
        market: Picks spot where the floor has both markets.
        quantity: By default, all of it.
        reason: Why; kept in the journal.
        """
        return self._send("position close", locals())

    def fill_list(
        self,
        *,
        limit: int | None = None,
        cursor: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[FillList]:
        """List fills, oldest first, each with its cause and the rule that priced it.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("fill list", locals())

    def trade_list(
        self,
        *,
        limit: int | None = None,
        cursor: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[TradeList]:
        """List closed positions, oldest first, with profit net of both fees and of funding.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("trade list", locals())

    def trade_explain(
        self,
        *,
        position_id: Text | None = None,
        limit: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[TradeExplain]:
        """Explain a position: what the trader had read and said, the checks that it passed, the bar and rule behind each fill, and where its profit came from.

        position_id: Default: the last that closed, or else the newest.
        limit: The most rows in each list. Default 6. Of more fills, the first and the last are shown.
        """
        return self._send("trade explain", locals())

    def venue_list(
        self,
        *,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[VenueList]:
        """List the floor's pools, lending pools and collections as they stand at the clock.
        """
        return self._send("venue list", locals())

    def venue_buy(
        self,
        *,
        venue: Text | None = None,
        quantity: Text | None = None,
        amount: Text | None = None,
        dry_run: bool | None = None,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[VenueBuy]:
        """Buy a pool's token, or items of a collection on resale. It settles at once.

        venue: Its name in `venue list`. Needed where there are several.
        quantity: How many tokens or items.
        amount: At a pool, the cash to spend instead.
        dry_run: Show what it would come to, and do nothing.
        reason: Why; kept in the journal.
        """
        return self._send("venue buy", locals())

    def venue_sell(
        self,
        *,
        venue: Text | None = None,
        quantity: Text | None = None,
        dry_run: bool | None = None,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[VenueBuy]:
        """Sell a pool's token, or items of a collection. It settles at once.

        venue: Its name in `venue list`. Needed where there are several.
        quantity: How many tokens or items. Default: all.
        dry_run: Show what it would come to, and do nothing.
        reason: Why; kept in the journal.
        """
        return self._send("venue sell", locals())

    def venue_mint(
        self,
        *,
        venue: Text | None = None,
        quantity: Text | None = None,
        dry_run: bool | None = None,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[VenueBuy]:
        """Mint new items of a collection, while it has any left.

        venue: Its name in `venue list`. Needed where there are several.
        quantity: How many items.
        dry_run: Show what it would come to, and do nothing.
        reason: Why; kept in the journal.
        """
        return self._send("venue mint", locals())

    def venue_provide(
        self,
        *,
        venue: Text | None = None,
        amount: Text | None = None,
        dry_run: bool | None = None,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[VenueBuy]:
        """Provide liquidity to a pool, or supply cash to a lending pool. For a pool, half of the cash is first swapped for its token.

        venue: Its name in `venue list`. Needed where there are several.
        amount: The cash to put in.
        dry_run: Show what it would come to, and do nothing.
        reason: Why; kept in the journal.
        """
        return self._send("venue provide", locals())

    def venue_withdraw(
        self,
        *,
        venue: Text | None = None,
        quantity: Text | None = None,
        dry_run: bool | None = None,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[VenueBuy]:
        """Withdraw liquidity from a pool or a lending pool, as cash. Withdrawing all of it also claims its rewards.

        venue: Its name in `venue list`. Needed where there are several.
        quantity: How much of the holding's `liquidity`. Default: all.
        dry_run: Show what it would come to, and do nothing.
        reason: Why; kept in the journal.
        """
        return self._send("venue withdraw", locals())

    def venue_claim(
        self,
        *,
        venue: Text | None = None,
        dry_run: bool | None = None,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[VenueBuy]:
        """Claim rewards: a pool's fee income, or a lending pool's interest.

        venue: Its name in `venue list`. Needed where there are several.
        dry_run: Show what it would come to, and do nothing.
        reason: Why; kept in the journal.
        """
        return self._send("venue claim", locals())

    def venue_deals(
        self,
        *,
        limit: int | None = None,
        cursor: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[VenueDeals]:
        """List the trader's deals at venues, oldest first, each with its fee, gas and profit.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("venue deals", locals())

    def clock_advance(
        self,
        *,
        bars: int | None = None,
        to: Text | None = None,
        until: Literal["event"] | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ClockAdvance]:
        """Move the clock, filling orders and exits on the way. By default, one bar. On a live floor it waits, at most 45 s a call.

        bars: How many of the floor's bars.
        to: The time to stop at.
        until: `event` stops at the next fill, going no further than any `bars` or `to`.
        """
        return self._send("clock advance", locals())

    def backtest_run(
        self,
        *,
        strategy: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        symbols: Sequence[Text] | None = None,
        market: Literal["perp", "spot"] | None = None,
        interval: Text | None = None,
        from_: Text | None = None,
        to: Text | None = None,
        cash: Text | None = None,
        costs: Mapping[str, Any] | None = None,
        law: Mapping[str, Any] | None = None,
        targets: Sequence[Mapping[str, Any]] | None = None,
        signals: Text | None = None,
        leverage: Text | None = None,
        timezone: Text | None = None,
        date_order: Literal["dmy", "mdy"] | None = None,
        decimal_mark: Literal["point", "comma"] | None = None,
        points: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[BacktestRun]:
        """Test a strategy on past bars, and learn whether its result could be luck.

        It fills by the floor's own rules. A trader's backtest sees its floor's data up to the clock; the operator's sees the whole store, unless it names a floor. Every run is kept, and counts as a trial in later verdicts.

        strategy: `strategy reference` gives the format.
        params: Overrides the strategy's own.
        symbols: All on one wallet. By default, the floor's.
        interval: Such as `1h`.
        from_: Earlier bars warm the indicators up.
        to: Exclusive. A trader's backtest ends by its clock.
        cash: Default 100000.
        costs: By default, the floor's.
        law: By default, the floor's.
        targets: In place of a strategy: rows of `time`, `position` and optionally `symbol`.
        signals: The same as a file, for the operator.
        leverage: For signals on perpetuals.
        timezone: Of the file. Default UTC.
        date_order: Whether the day or the month comes first in a date such as 01/02/2024.
        decimal_mark: What separates a number's whole part from its fraction.
        points: Of the equity curve. Default 60.
        """
        return self._send("backtest run", locals())

    def backtest_sweep(
        self,
        *,
        strategy: Mapping[str, Any],
        grid: Mapping[str, Any],
        params: Mapping[str, Any] | None = None,
        symbols: Sequence[Text] | None = None,
        market: Literal["perp", "spot"] | None = None,
        interval: Text | None = None,
        from_: Text | None = None,
        to: Text | None = None,
        cash: Text | None = None,
        costs: Mapping[str, Any] | None = None,
        law: Mapping[str, Any] | None = None,
        samples: int | None = None,
        seed: int | None = None,
        rank_by: Literal["sharpe", "sortino", "final_equity", "total_return", "trades", "max_drawdown", "win_rate", "profit_factor", "fees", "funding"] | None = None,
        walk_forward: Mapping[str, Any] | None = None,
        limit: int | None = None,
        points: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[BacktestRun]:
        """Try many values of a strategy's params on all cores, and learn whether the best is luck.

        Every combination counts as a trial in this verdict and in later ones.

        strategy: `strategy reference` gives the format.
        grid: Values for each param, such as {"fast": [10, 20], "slow": ["50..200 by 10"]}.
        params: Overrides params that are not swept.
        symbols: All on one wallet. By default, the floor's.
        interval: Such as `1h`.
        from_: Earlier bars warm the indicators up.
        to: Exclusive. A trader's backtest ends by its clock.
        cash: Default 100000.
        costs: By default, the floor's.
        law: By default, the floor's.
        samples: Try only this many combinations, drawn at random from the grid.
        seed: Fixes that draw. Default 1.
        rank_by: Default: sharpe.
        walk_forward: Also trade each stretch with the best of the time before it, such as {"folds": 5}.
        limit: The most results to return.
        points: Of the equity curve. Default 20.
        """
        return self._send("backtest sweep", locals())

    def backtest_list(
        self,
        *,
        limit: int | None = None,
        cursor: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[BacktestList]:
        """List kept backtests and sweeps, newest first.

        A trader sees its own. Other seats see everyone's, or those of the `trader` that they name.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("backtest list", locals())

    def backtest_show(
        self,
        *,
        backtest_id: Text,
        points: int | None = None,
        limit: int | None = None,
        cursor: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[BacktestRun]:
        """Show a kept backtest or sweep, with the verdict that it had when it ran.

        Showing it is not a new trial.

        points: Of the equity curve.
        limit: The most results of a sweep to return.
        cursor: The `next_cursor` of the page before: how many of a sweep's results to pass over.
        """
        return self._send("backtest show", locals())

    def backtest_trades(
        self,
        *,
        backtest_id: Text,
        limit: int | None = None,
        cursor: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[TradeList]:
        """List a kept backtest's closed trades, oldest first. A sweep's are its best combination's.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("backtest trades", locals())

    def backtest_export(
        self,
        *,
        backtest_id: Text,
        path: Text,
        table: Literal["trades", "equity", "results", "out_of_sample"] | None = None,
        overwrite: bool | None = None,
        request_id: Text | None = None,
    ) -> Reply[BacktestExport]:
        """Write a table of a kept backtest to a CSV or Parquet file.

        path: Ends in .csv or .parquet.
        table: Default: trades. `equity` has every bar close, `results` a sweep's ranking, and `out_of_sample` the equity of its walk-forward.
        overwrite: Write over a file that is already there.
        """
        return self._send("backtest export", locals())

    def strategy_reference(
        self,
        *,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[StrategyReference]:
        """Learn the whole rule language: the strategy format, operators and indicators.
        """
        return self._send("strategy reference", locals())

    def strategy_check(
        self,
        *,
        strategy: Mapping[str, Any],
        params: Mapping[str, Any] | None = None,
        interval: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[StrategyCheck]:
        """Check a strategy, and have it explained in plain words. Nothing is run.

        strategy: Rules that say when to enter and leave a position. `strategy reference` teaches the language.
        params: Values for some of the strategy's params.
        interval: The bars that it would run on. Default 1m.
        """
        return self._send("strategy check", locals())

    def strategy_start(
        self,
        *,
        mode: Literal["paper"],
        strategy: Mapping[str, Any] | None = None,
        backtest_id: Text | None = None,
        params: Mapping[str, Any] | None = None,
        symbols: Sequence[Text] | None = None,
        market: Literal["perp", "spot"] | None = None,
        interval: Text | None = None,
        cash: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[StrategyStart]:
        """Run a strategy on a floor, with simulated money. It trades as the clock moves.

        A trader runs it on its own wallet, where it also manages any position that is open in its symbols. Any other seat gets a new trader, named by `trader` or after the strategy.

        mode: The only mode there is.
        strategy: Rules that say when to enter and leave a position. `strategy reference` teaches the language.
        backtest_id: In place of `strategy`: a backtest whose strategy, params, symbols and interval to use. Of a sweep, the best combination.
        params: Values for some of the strategy's params.
        symbols: Those to trade. On a replay floor, all of the floor's by default.
        interval: Of the bars that the rules read: the floor's own by default, or any multiple of it.
        cash: Simulated cash for a new trader. Default 10000.
        """
        return self._send("strategy start", locals())

    def strategy_stop(
        self,
        *,
        keep_positions: bool | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[StrategyStart]:
        """Stop a trader's strategy. The positions in its symbols close at the next open.

        keep_positions: Leave them open, with their stops and targets but without its exit rules.
        """
        return self._send("strategy stop", locals())

    def strategy_list(
        self,
        *,
        limit: int | None = None,
        cursor: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[StrategyList]:
        """List each trader's latest strategy, running or stopped. A trader sees only its own.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("strategy list", locals())

    def data_import(
        self,
        *,
        path: Text,
        symbol: Text | None = None,
        kind: Literal["bars", "funding", "mark"] | None = None,
        market: Literal["perp", "spot"] | None = None,
        interval: Text | None = None,
        tick_size: Text | None = None,
        step_size: Text | None = None,
        timezone: Text | None = None,
        date_order: Literal["dmy", "mdy"] | None = None,
        decimal_mark: Literal["point", "comma"] | None = None,
        columns: Sequence[Literal["date", "time", "close_time", "open", "high", "low", "close", "volume", "funding_rate", "mark_price", "symbol", "skip"]] | None = None,
        adjusted: bool | None = None,
        pool_fee: Text | None = None,
        series: Text | None = None,
        known_at: Text | None = None,
        license: Text | None = None,
        replace: bool | None = None,
        dry_run: bool | None = None,
        request_id: Text | None = None,
    ) -> Reply[DataImport]:
        """Import bars, funding, mark prices, a venue's history or reference data from a file or a folder: CSV, JSON, Parquet or Feather, also zipped. Rows join those already stored, and one bad file stores nothing.

        path: A file, or a folder of them.
        symbol: Default: the one that the file's content or name gives.
        kind: Default: what the columns or the name say.
        market: Default: the one that an exchange's file shows, and perp for any other table.
        interval: A bar's length, such as 1h. Default: what the times show.
        tick_size: The price step to trade on, in place of the published or assumed one.
        step_size: The size step to trade on, in place of the published or assumed one.
        timezone: The zone of times written without an offset, such as Europe/Athens or UTC+8. Default: UTC, unless the times look local.
        date_order: Whether 01/02/2024 has the day or the month first, where no row settles it.
        decimal_mark: What marks the decimals in 1,234 or 1.234, where no row settles it.
        columns: What each column holds, from the left, where the file does not say.
        adjusted: Whether prices beside dividends have them taken out, where the file does not show it.
        pool_fee: The fee of a pool whose file has only ticks and raw amounts, such as 0.003.
        series: The name of a macro series, such as GDP, where the file does not give it.
        known_at: When reference data became known, where its file does not say or is a correction.
        license: The terms of reference data, in place of its source's usual ones.
        replace: Overwrite stored rows that differ from the file's. A fact gets a revision, known from now.
        dry_run: Show how the files would be read, and store nothing.
        """
        return self._send("data import", locals())

    def data_list(
        self,
        *,
        symbol: Text | None = None,
        market: Literal["perp", "spot"] | None = None,
        kind: Literal["bars", "funding", "mark", "dividends", "pool", "lending", "collection", "open_interest", "open_interest_value", "long_short_ratio", "top_account_ratio", "top_position_ratio", "taker_ratio"] | None = None,
        interval: Text | None = None,
        source: Text | None = None,
        limit: int | None = None,
        cursor: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[DataList]:
        """List the stored series, with their spans and gaps.

        symbol: Only this symbol, with its longest gaps and its hashes.
        market: Only this market.
        kind: Only this kind of series.
        interval: Only this interval, such as 1h.
        source: Only this source: file, synthetic or a venue.
        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("data list", locals())

    def data_export(
        self,
        *,
        path: Text,
        symbol: Text,
        market: Literal["perp", "spot"] | None = None,
        kind: Literal["bars", "funding", "mark", "dividends", "pool", "lending", "collection", "open_interest", "open_interest_value", "long_short_ratio", "top_account_ratio", "top_position_ratio", "taker_ratio"] | None = None,
        interval: Text | None = None,
        source: Text | None = None,
        from_: Text | None = None,
        to: Text | None = None,
        overwrite: bool | None = None,
        request_id: Text | None = None,
    ) -> Reply[DataExport]:
        """Write one stored series to a CSV or Parquet file, with every digit. Trade bars by default, at any interval that the stored ones add up to.

        path: Ends in .csv or .parquet.
        symbol: Such as BTCUSDT.
        market: Only this market.
        kind: Only this kind of series.
        interval: Only this interval, such as 1h.
        source: Only this source: file, synthetic or a venue.
        from_: The earliest row to write.
        to: The end, which is left out.
        overwrite: Write over a file that is already there.
        """
        return self._send("data export", locals())

    def data_remove(
        self,
        *,
        symbol: Text,
        market: Literal["perp", "spot"] | None = None,
        kind: Literal["bars", "funding", "mark", "dividends", "pool", "lending", "collection", "open_interest", "open_interest_value", "long_short_ratio", "top_account_ratio", "top_position_ratio", "taker_ratio"] | None = None,
        interval: Text | None = None,
        source: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[DataRemove]:
        """Remove a symbol's series from the store. Floors and backtests that pinned them keep their data, and still replay.

        symbol: All of its series go, unless other arguments narrow them.
        market: Only this market.
        kind: Only this kind of series.
        interval: Only this interval, such as 1h.
        source: Only this source: file, synthetic or a venue.
        """
        return self._send("data remove", locals())

    def data_clean(
        self,
        *,
        dry_run: bool | None = None,
        request_id: Text | None = None,
    ) -> Reply[DataClean]:
        """Delete the data files that no series, floor, backtest or arena needs, and what crashes left behind. It is safe while other calls run, and spares what is under an hour old.

        dry_run: Only count what would go.
        """
        return self._send("data clean", locals())

    def data_fetch(
        self,
        *,
        symbols: Sequence[Text] | None = None,
        from_: Text | None = None,
        to: Text | None = None,
        interval: Text | None = None,
        kinds: Sequence[Literal["mark", "funding", "bars", "statistics"]] | None = None,
        market: Literal["perp", "spot"] | None = None,
        venue: Literal["binance", "kraken"] | None = None,
        series: Sequence[Text] | None = None,
        vintages: Sequence[Text] | None = None,
        entities: Sequence[Text] | None = None,
        tickers: bool | None = None,
        contact: Text | None = None,
        funds: Sequence[Text] | None = None,
        options: Sequence[Text] | None = None,
        rules: bool | None = None,
        request_id: Text | None = None,
    ) -> Reply[DataFetch]:
        """Download a venue's history, or reference data, into the store. Only missing bars are downloaded, so a fetch that was stopped is finished by sending it again.

        symbols: For bars.
        from_: Default: 30 days before `to`.
        to: Exclusive. Default: now.
        interval: Default: 1m.
        kinds: Default: bars, mark and funding; on spot, bars.
        market: Default: perp.
        venue: Default: Binance or, where it cannot give this span, the first that answers.
        series: FRED series, such as GDP: today's vintage or, with `from`, one every `interval` (7d).
        vintages: The dates of the vintages, in place of `from` and `interval`.
        entities: CIKs or tickers, whose filings and figures come from the SEC.
        tickers: The SEC's list of today's tickers.
        contact: Your name and e-mail address, which the SEC requires. It goes only there, and is not stored.
        funds: ARK funds, such as ARKK, for today's holdings.
        options: Currencies, such as BTC, for Deribit's option chains now.
        rules: Today's ticks, steps and minimums of Binance's perpetuals.
        """
        return self._send("data fetch", locals())

    def data_synthesize(
        self,
        *,
        symbol: Text | None = None,
        seed: int | None = None,
        bars: int | None = None,
        shocks: Sequence[Mapping[str, Any]] | None = None,
        request_id: Text | None = None,
    ) -> Reply[DataSynthesize]:
        """Store a seeded random market of 1-minute perpetual bars with funding. Every reply that uses it says that it is synthetic.

        symbol: Default: DEMOUSDT.
        seed: The same seed gives the same market on every machine. Default 1.
        bars: Default: a week's.
        shocks: Jumps, slides, funding spikes and outages, which follow those bars one after another.
        """
        return self._send("data synthesize", locals())

    def floor_create(
        self,
        *,
        floor: Text | None = None,
        clock: Literal["replay", "live", "context"] | None = None,
        symbols: Sequence[Text] | None = None,
        market: Literal["perp", "spot", "both"] | None = None,
        venue: Text | None = None,
        interval: Text | None = None,
        start: Text | None = None,
        end: Text | None = None,
        costs: Mapping[str, Any] | None = None,
        law: Mapping[str, Any] | None = None,
        conductor_rules: bool | None = None,
        pools: Sequence[Mapping[str, Any]] | None = None,
        lending: Sequence[Mapping[str, Any]] | None = None,
        collections: Sequence[Mapping[str, Any]] | None = None,
        request_id: Text | None = None,
    ) -> Reply[FloorCreate]:
        """Create a floor. Its law, costs and data are fixed from then on.

        floor: Its name. Default: main.
        clock: Stored history, a venue's prices, or those in agents' contexts. Default: replay.
        symbols: By default, every stored symbol or, on a live floor, any that the venue lists.
        market: Default: perp, or spot where only spot bars are stored.
        venue: A live floor's venue, by default the first that answers. A replay floor uses only data from this venue, or `file` for imported data.
        interval: The length of a bar. By default, the finest that every symbol has.
        start: Where the clock starts. By default, after up to 200 bars of warm-up.
        end: Where the history ends. By default, with the data.
        costs: Fees, slippage and the volume cap.
        law: Limits on every trader. None of them blocks an order that only reduces a position.
        conductor_rules: Let the conductor answer grave alerts by itself, such as with a pause. Default: false.
        pools: Constant-product pools. `[{}]` is one with every default.
        lending: Lending pools, likewise.
        collections: NFT collections, likewise.
        """
        return self._send("floor create", locals())

    def floor_fork(
        self,
        *,
        from_: Text,
        before: bool | None = None,
        floor: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[FloorFork]:
        """Make a new replay floor that is a copy of another as it stood at one entry, with its traders, their wallets and their records. A fork is labelled, and enters no leaderboard. No token works on it until one is made with `token create`.

        from_: The last entry to keep, such as `main:12`, or a floor's name for its newest.
        before: Stop just before that entry, so that its call can be made differently.
        floor: The fork's name. Default: the first free one of fork-1, fork-2 and so on.
        """
        return self._send("floor fork", locals())

    def episode_create(
        self,
        *,
        floor: Text | None = None,
        symbols: Sequence[Text],
        bars: int,
        seed: int,
        warmup: int | None = None,
        interval: Text | None = None,
        from_: Text | None = None,
        to: Text | None = None,
        regime: Literal["calm", "trending", "crashing"] | None = None,
        market: Literal["perp", "spot"] | None = None,
        venue: Text | None = None,
        unmasked: bool | None = None,
        costs: Mapping[str, Any] | None = None,
        law: Mapping[str, Any] | None = None,
        request_id: Text | None = None,
    ) -> Reply[FloorCreate]:
        """Create a masked replay floor: a seeded window of stored history, with its symbols renamed, its dates shifted, and its prices and volumes rescaled.

        floor: Its name, which traders see. Default: the first free one of episode-1, episode-2 and so on.
        symbols: By their real names.
        bars: How many bars are traded.
        seed: Chooses the window and the mask. The same seed and data give the same episode.
        warmup: How many bars before the start can be read. Default 200.
        interval: The length of a bar. By default, the finest that every symbol has.
        from_: The earliest real time at which the clock may start.
        to: The latest real time at which the episode may end.
        regime: The kind of market. By default, the seed chooses.
        market: Default: perp, or spot where only spot bars are stored.
        venue: Use only data from this venue, or `file` for imported data.
        unmasked: Keep the window as it was, to compare with the masked one of the same seed.
        costs: Fees, slippage and the volume cap.
        law: Limits on every trader. None of them blocks an order that only reduces a position.
        """
        return self._send("episode create", locals())

    def episode_reveal(
        self,
        *,
        floor: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[EpisodeReveal]:
        """Show what a masked floor stands for: its real symbols, dates and prices, and its regime.

        floor: Needed where there are several.
        """
        return self._send("episode reveal", locals())

    def floor_show(
        self,
        *,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[FloorCreate]:
        """Show a floor's clock, symbols, costs and law.
        """
        return self._send("floor show", locals())

    def floor_overview(
        self,
        *,
        limit: int | None = None,
        cursor: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[FloorOverview]:
        """Show every trader's result and open positions, the best return first.

        The order says nothing of luck. It costs the same however old the floor is.

        limit: The most traders to return.
        cursor: The `next_cursor` of the page before: how many traders to pass over.
        """
        return self._send("floor overview", locals())

    def floor_list(
        self,
        *,
        limit: int | None = None,
        cursor: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[FloorList]:
        """List the home's floors.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("floor list", locals())

    def floor_standings(
        self,
        *,
        period: Text | None = None,
        limit: int | None = None,
        cursor: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[FloorStandings]:
        """Rank a floor's traders as an arena does, with periods of its history in place of episodes.

        period: Default: 1d.
        limit: The most traders to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("floor standings", locals())

    def floor_halt(
        self,
        *,
        close_positions: bool | None = None,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[FloorListFloors]:
        """Stop all new risk on a floor, and cancel its working entries. Exits stay in force, and positions can still be reduced.

        close_positions: Also close every position with a market order.
        reason: Why; shown to the traders.
        """
        return self._send("floor halt", locals())

    def floor_resume(
        self,
        *,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[FloorListFloors]:
        """Let a halted floor trade again.

        reason: Why; kept in the journal.
        """
        return self._send("floor resume", locals())

    def floor_backup(
        self,
        *,
        path: Text,
        floor: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[FloorBackup]:
        """Copy a floor, while it runs, into a new folder: its journal, data, documents and mask. The folder is a home of its own, and holds no token.

        path: It must not exist yet.
        floor: Needed where there are several.
        """
        return self._send("floor backup", locals())

    def floor_restore(
        self,
        *,
        path: Text,
        floor: Text | None = None,
        replace: bool | None = None,
        request_id: Text | None = None,
    ) -> Reply[FloorBackup]:
        """Bring a floor back from a backup, while the home is in use. Every hash is checked before anything changes.

        path: The folder that `floor backup` made.
        floor: Its name here. Default: the name that it had.
        replace: Discard the floor of that name, with all that it has done since the backup. The tokens of the backup's traders go on working.
        """
        return self._send("floor restore", locals())

    def floor_move(
        self,
        *,
        floor: Text | None = None,
        to: Text,
        to_journal: Text | None = None,
        to_floor: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[FloorMove]:
        """Copy a floor, with its data and documents, into another home on either back end. The copy has the same head hash. The original stays until `floor remove`, and tokens stay with their home.

        floor: Needed where there are several.
        to: The other home's folder. It is made where there is none.
        to_journal: The URL of the PostgreSQL database for that home's journals.
        to_floor: Its name there. Default: the same.
        """
        return self._send("floor move", locals())

    def floor_remove(
        self,
        *,
        floor: Text,
        request_id: Text | None = None,
    ) -> Reply[FloorRemove]:
        """Delete a floor for good, with its journal, its tokens and the data files that nothing else needs. Make a backup first if it may be wanted again.

        floor: It must be named, even where it is the only one.
        """
        return self._send("floor remove", locals())

    def trader_add(
        self,
        *,
        trader: Text,
        cash: Text | None = None,
        limits: Mapping[str, Any] | None = None,
        specialization: Text | None = None,
        strategy: Mapping[str, Any] | None = None,
        config: Mapping[str, Any] | None = None,
        floor: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[TraderAdd]:
        """Add a trader with a wallet of its own. Its token is shown only this once.

        trader: Its name.
        cash: Simulated cash to start with. Default 10000.
        limits: Caps on the notional that a trader opens or adds. Neither blocks what only reduces risk.
        specialization: Makes it a bot, which acts as the clock moves: `holder`, `random`, `trend_follower`, `market_maker`, `arbitrageur`, `defi_yield`, `nft_minter`.
        strategy: In place of `specialization`: the strategy that it follows.
        config: A bot's settings: `notional` and `leverage`, and optionally `symbol`, `market` and those of its specialization. With `strategy`: `params`, `symbols`, `market` and `interval`.
        """
        return self._send("trader add", locals())

    def trader_list(
        self,
        *,
        limit: int | None = None,
        cursor: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[TraderList]:
        """List a floor's traders, with their status and equity.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("trader list", locals())

    def trader_status(
        self,
        *,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[TraderStatus]:
        """Show whether a trader is active, paused or under investigation, and why.
        """
        return self._send("trader status", locals())

    def trader_pause(
        self,
        *,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[TraderStatus]:
        """Pause a trader. Its working entries are cancelled, and its exits stay in force.

        reason: Why; shown to the trader.
        """
        return self._send("trader pause", locals())

    def trader_resume(
        self,
        *,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[TraderStatus]:
        """Let a paused trader act again.

        reason: Why; shown to the trader.
        """
        return self._send("trader resume", locals())

    def alert_list(
        self,
        *,
        limit: int | None = None,
        cursor: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[AlertList]:
        """List the monitor's alerts with their evidence, newest first. `trader` keeps to one trader's.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("alert list", locals())

    def monitor_status(
        self,
        *,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[MonitorStatus]:
        """Show how much the monitor has seen and learned: of the whole floor, or of one `trader`.
        """
        return self._send("monitor status", locals())

    def conductor_veto(
        self,
        *,
        order_id: Text | None = None,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ConductorVeto]:
        """Cancel a trader's working entries, or one of them. Exits and reducing orders are never vetoed.

        order_id: By default, every working entry.
        reason: Why; kept in the log.
        """
        return self._send("conductor veto", locals())

    def conductor_investigate(
        self,
        *,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ConductorInvestigate]:
        """Hold a trader as a pause does until `trader resume`, and show its latest alerts.

        reason: Why; shown to the trader.
        """
        return self._send("conductor investigate", locals())

    def conductor_restrict(
        self,
        *,
        max_notional: Text | None = None,
        max_leverage: Text | None = None,
        symbols: Sequence[Text] | None = None,
        lift: bool | None = None,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[TraderStatus]:
        """Limit one trader's new risk more tightly than the law does, and cancel its working entries. These limits replace any earlier ones.

        max_notional: The most in one market or at one venue, working entries included. 0 allows no new risk.
        max_leverage: The most leverage of an entry.
        symbols: The only symbols that it may enter.
        lift: Remove the restriction instead.
        reason: Why; kept in the log.
        """
        return self._send("conductor restrict", locals())

    def conductor_dismiss(
        self,
        *,
        alert_id: int | None = None,
        reason: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ConductorDismiss]:
        """Answer an alert by doing nothing or, without `alert_id`, all of one trader's.

        alert_id: From `alert list`.
        reason: Why; kept in the log.
        """
        return self._send("conductor dismiss", locals())

    def conductor_log(
        self,
        *,
        limit: int | None = None,
        cursor: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ConductorLog]:
        """List all that the conductor has done, newest first. `trader` keeps to one trader.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("conductor log", locals())

    def arena_list(
        self,
        *,
        limit: int | None = None,
        cursor: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ArenaList]:
        """List the home's arenas. None can be removed.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("arena list", locals())

    def arena_show(
        self,
        *,
        arena: Text | None = None,
        limit: int | None = None,
        cursor: int | None = None,
        request_id: Text | None = None,
    ) -> Reply[ArenaShow]:
        """Show an arena's leaderboard: who is ahead, and whether luck explains it.

        arena: Default: the newest.
        limit: The most entrants to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("arena show", locals())

    def arena_results(
        self,
        *,
        arena: Text | None = None,
        episode: int | None = None,
        entrant: Text | None = None,
        limit: int | None = None,
        cursor: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ArenaResults]:
        """List an arena's attempts, by episode: how each entrant did in each.

        arena: Default: the newest.
        episode: Only this one, counted from 1. Each row then has its curve.
        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("arena results", locals())

    def arena_next(
        self,
        *,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ArenaNext]:
        """Take your seat in your next episode, once this one has ended. Your token moves with you.

        Until `clock advance` says `ended`, it leaves you where you are: no episode can be skipped. A floor that belongs to no arena counts as an only episode.
        """
        return self._send("arena next", locals())

    def scenario_save(
        self,
        *,
        path: Text,
        position_id: Text | None = None,
        fork: bool | None = None,
        overwrite: bool | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ScenarioSave]:
        """Write a scenario from a trade that lost money, to keep it as a test for `scenario run`.

        The bars are written beside it, so that it runs on any machine.

        path: The TOML file to write.
        position_id: Default: the trader's worst.
        fork: Fork this floor just before the order, wallet and all. It then runs only in this home.
        overwrite: Write over files that are already there.
        """
        return self._send("scenario save", locals())

    def document_check(
        self,
        *,
        input: Mapping[str, Any],
        kind: Literal["agent_research_cycle", "agent_market_context", "agent_trade_thesis", "position_management_thesis", "paper_autonomy_profile", "portfolio_risk_policy", "audited_intent_handoff"] | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[DocumentCheck]:
        """Check any of the seven agent documents. A missing description is a finding; a missing size, leverage or exit is a refusal, with every finding in its details.

        input: The document.
        kind: Needed where the document has no `schema`.
        """
        return self._send("document check", locals())

    def context_audit(
        self,
        *,
        input: Mapping[str, Any],
        max_age_seconds: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ContextAudit]:
        """Audit a market context: only public, unsigned data about one symbol, with no credential or account state at any depth. One that fails is never stored.

        input: A market context.
        max_age_seconds: Refuse a context that is older than this. By default, more than 300 is only a finding.
        """
        return self._send("context audit", locals())

    def context_build(
        self,
        *,
        symbol: Text,
        venue: Literal["binance", "kraken"] | None = None,
        bars: int | None = None,
        source_event: Mapping[str, Any] | None = None,
        anomaly_symbol: Mapping[str, Any] | None = None,
        full: bool | None = None,
        output: Text | None = None,
        overwrite: bool | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ContextBuild]:
        """Make a market context from a venue's public data on a perpetual, ready for `context run`.

        venue: Default: a live floor's own, or else Binance, or Kraken where Binance is restricted.
        bars: One-minute bars to include. Default: 100, or all that a context floor is waiting for.
        source_event: The signal that prompted this context: `event_id`, `signal_type`, `content` and any more.
        anomaly_symbol: The symbol's row in an anomaly panel, with its `source_values`.
        full: Put the whole context in the reply, some 20 KB.
        output: Write the document to this file. Only the operator may.
        overwrite: Replace a file that exists.
        """
        return self._send("context build", locals())

    def context_run(
        self,
        *,
        input: Mapping[str, Any] | None = None,
        context_id: Text | None = None,
        thesis: Mapping[str, Any] | None = None,
        mode: Literal["paper", "watch"] | None = None,
        margin: Text | None = None,
        notional: Text | None = None,
        leverage: Text | None = None,
        stop_loss: Text | None = None,
        take_profit: Text | None = None,
        max_holding_minutes: int | None = None,
        margin_budget: Text | None = None,
        policy: Mapping[str, Any] | None = None,
        profile: Mapping[str, Any] | None = None,
        kill_switch_path: Text | None = None,
        create_floor: bool | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ContextRun]:
        """Audit a context and trade its thesis through the gate. Each number comes from the arguments, else the thesis, else the enabled profile; the side is always the thesis's.

        input: A market context.
        context_id: In its place, the id that `context build` or `context audit` gave.
        thesis: A trade thesis. By default, the context's own.
        mode: `watch` runs every check and places no order. Default: paper, unless the context says watch.
        margin: The size as margin. It outranks `notional`, the thesis and the profile.
        notional: The size in the quote currency.
        stop_loss: The stop, as a price.
        take_profit: The target, as a price.
        max_holding_minutes: Close the position once it has been held this long.
        margin_budget: Refuse an order that needs more margin than this. It never sets a size.
        policy: A risk policy for this call, on top of the floor's.
        profile: An autonomy profile for this call. Operator only.
        kill_switch_path: Refuse while this file exists. Operator only.
        create_floor: Where the floor does not exist, make a context floor with 1,000 USDT. Operator only.
        """
        return self._send("context run", locals())

    def position_manage(
        self,
        *,
        thesis: Mapping[str, Any],
        input: Mapping[str, Any] | None = None,
        context_id: Text | None = None,
        mode: Literal["paper", "watch"] | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[PositionManage]:
        """Hold, close, reduce or add to a position, or change its exits, as a position management thesis asks. It trades at the floor's price, never at the thesis's.

        thesis: A position management thesis.
        input: A market context.
        context_id: In its place, the id that `context build` or `context audit` gave.
        mode: With `watch` here or in the thesis, nothing is changed.
        """
        return self._send("position manage", locals())

    def intent_handoff(
        self,
        *,
        audit_id: Text | None = None,
        order_id: Text | None = None,
        output: Text | None = None,
        overwrite: bool | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[IntentHandoff]:
        """Export a decision of the gate for outside review, by default the newest. The record is never an order, and holds nothing of the wallet and none of the agent's reasoning.

        audit_id: Of a `context run` or a `position manage`, refused or not.
        order_id: The order that such a call placed.
        output: Write the document to this file. Only the operator may.
        overwrite: Replace a file that exists.
        """
        return self._send("intent handoff", locals())

    def policy_set(
        self,
        *,
        input: Mapping[str, Any] | None = None,
        limits: Mapping[str, Any] | None = None,
        kill_switch: bool | None = None,
        new_entries_enabled: bool | None = None,
        blocks: Mapping[str, Any] | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[PolicySet]:
        """Set a floor's risk policy. It binds every entry of every trader, can only tighten the law, and never blocks a close.

        input: A portfolio risk policy, which replaces the limits, and any switch that it names.
        limits: Replaces all limits. `{}` lifts them.
        kill_switch: While it is on, working entries are cancelled and new ones refused.
        new_entries_enabled: False does the same, under another code.
        blocks: Replaces all block lists. `{}` lifts them.
        """
        return self._send("policy set", locals())

    def policy_show(
        self,
        *,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[PolicySet]:
        """Show a floor's risk policy and block lists, and how a trader stands against them.
        """
        return self._send("policy show", locals())

    def profile_init(
        self,
        *,
        margin: Text | None = None,
        leverage: Text | None = None,
        stop_loss_bps: Text | None = None,
        take_profit_bps: Text | None = None,
        max_holding_minutes: int | None = None,
        direction_policy: Literal["price_momentum", "price_momentum_on_conflict", "taker_flow", "sheet_signal", "source_signal", "sheet_signal_or_taker_flow"] | None = None,
        output: Text | None = None,
        overwrite: bool | None = None,
        request_id: Text | None = None,
    ) -> Reply[ProfileInit]:
        """Write an autonomy profile, by default in the home, and show its numbers. It does nothing until `profile enable`.

        margin: Default 10.
        leverage: Default 1.
        stop_loss_bps: Default 150.
        take_profit_bps: Default 300.
        max_holding_minutes: Default 90.
        direction_policy: How to pick a side where there is no thesis. Default: sheet_signal_or_taker_flow.
        output: Write the document to this file. Only the operator may.
        overwrite: Replace a file that exists.
        """
        return self._send("profile init", locals())

    def profile_enable(
        self,
        *,
        input: Mapping[str, Any] | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ProfileInit]:
        """Let the gate on a floor fill in what a thesis leaves out from a profile. The floor keeps its own copy, so a later edit of the file counts only once it is enabled again.

        input: An autonomy profile. By default, the one that `profile init` wrote in the home.
        """
        return self._send("profile enable", locals())

    def profile_disable(
        self,
        *,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ProfileInit]:
        """Switch a floor's autonomy profile off. Open positions keep their exits.
        """
        return self._send("profile disable", locals())

    def profile_show(
        self,
        *,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ProfileInit]:
        """Show whether a floor's autonomy profile is on, and its numbers.
        """
        return self._send("profile show", locals())

    def signal_datasets(
        self,
        *,
        request_id: Text | None = None,
    ) -> Reply[SignalDatasets]:
        """List the signal sheets that `signal read` and the loop know.
        """
        return self._send("signal datasets", locals())

    def signal_register(
        self,
        *,
        dataset: Text,
        layout: Literal["flow", "panel", "events", "table"],
        link: Text | None = None,
        tab: Text | None = None,
        path: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[SignalDatasetsDatasets]:
        """Add a public Google sheet or a CSV file as a dataset. A key that is in use gets the new source.

        dataset: Its key, which is part of its events' ids.
        layout: How a sheet's rows are to be understood.
        link: The sheet's link, as a browser shows it.
        tab: The tab's name, in place of the link's own tab.
        path: A CSV file, read anew each time.
        """
        return self._send("signal register", locals())

    def signal_read(
        self,
        *,
        dataset: Text | None = None,
        path: Text | None = None,
        panel: Text | None = None,
        date_order: Literal["dmy", "mdy"] | None = None,
        payload: Literal["rows", "signal_flow_events", "signal_events", "anomaly_symbols", "anomaly_signal_events", "sheet_events"] | None = None,
        venue: Literal["binance", "kraken"] | None = None,
        limit: int | None = None,
        cursor: int | None = None,
        request_id: Text | None = None,
    ) -> Reply[SignalRead]:
        """Read a signal sheet: a flow as events, newest first, or a panel as the symbols on all of its boards. Its text is untrusted.

        dataset: Default: `signal_flow`.
        path: A saved CSV, read in place of the dataset's own sheet. For the operator.
        panel: The panel whose rows go with signals. Default: `anomaly_panel`, for the built-in flow.
        date_order: Whether the day or the month comes first in 05/06/2026, where no other date shows it.
        payload: Default: the dataset's own. `rows` gives plain cells, and `signal_events` adds the panel.
        venue: Leave out the symbols that have no perpetual trading on this venue.
        limit: The most rows to return; 0 is all.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("signal read", locals())

    def signal_take(
        self,
        *,
        dataset: Text | None = None,
        path: Text | None = None,
        panel: Text | None = None,
        date_order: Literal["dmy", "mdy"] | None = None,
        venue: Literal["binance", "kraken"] | None = None,
        limit: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[SignalRead]:
        """Take the signals that this trader has never had, newest first. No later call, and no loop, gives it the same event again.

        dataset: Default: `signal_flow`.
        path: A saved CSV, read in place of the dataset's own sheet. For the operator.
        panel: The panel whose rows go with signals. Default: `anomaly_panel`, for the built-in flow.
        date_order: Whether the day or the month comes first in 05/06/2026, where no other date shows it.
        venue: Leave out the symbols that have no perpetual trading on this venue.
        limit: The most events to take; 0 is all.
        """
        return self._send("signal take", locals())

    def loop_run(
        self,
        *,
        once: bool | None = None,
        dataset: Text | None = None,
        path: Text | None = None,
        panel: Text | None = None,
        date_order: Literal["dmy", "mdy"] | None = None,
        panel_fallback: bool | None = None,
        thesis_path: Text | None = None,
        thesis_command: Text | None = None,
        thesis_timeout_seconds: int | None = None,
        mode: Literal["paper", "watch"] | None = None,
        margin: Text | None = None,
        notional: Text | None = None,
        leverage: Text | None = None,
        stop_loss: Text | None = None,
        take_profit: Text | None = None,
        max_holding_minutes: int | None = None,
        margin_budget: Text | None = None,
        policy_path: Text | None = None,
        profile_path: Text | None = None,
        kill_switch_path: Text | None = None,
        max_event_age_seconds: int | None = None,
        interval_seconds: int | None = None,
        create_floor: bool | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[LoopRun]:
        """Run the signal loop until it is stopped: settle exits, take one new signal, build its context, get a thesis and put it to the gate. It needs a live or a context floor.

        once: Run one cycle, and return it. It is an error if it fails, or leaves exits unsettled.
        dataset: Default: `signal_flow`.
        path: A saved CSV, read in place of the dataset's own sheet. For the operator.
        panel: The panel whose rows go with signals. Default: `anomaly_panel`, for the built-in flow.
        date_order: Whether the day or the month comes first in 05/06/2026, where no other date shows it.
        panel_fallback: With no fresh signal, take the panel's symbols, each at most once a day.
        thesis_path: A folder to watch for theses, or one file. A signal waits for a thesis of its symbol.
        thesis_command: A program that reads `{event, context}` and prints a thesis. With neither, the profile decides.
        thesis_timeout_seconds: Default 120.
        mode: `watch` runs every check and places no order. Default: paper.
        margin: The size as margin. It outranks `notional`, the thesis and the profile.
        notional: The size in the quote currency.
        stop_loss: The stop, as a price.
        take_profit: The target, as a price.
        max_holding_minutes: Close the position once it has been held this long.
        margin_budget: Refuse an order that needs more margin than this. It never sets a size.
        policy_path: A risk policy on top of the floor's, read anew for each event.
        profile_path: An autonomy profile in place of the floor's, read anew for each event.
        kill_switch_path: Open nothing while this file exists.
        max_event_age_seconds: Older signals are passed over. Default 900.
        interval_seconds: The pause between cycles. Default 60.
        create_floor: Where the floor does not exist, make a context floor with 1,000 USDT.
        """
        return self._send("loop run", locals())

    def loop_start(
        self,
        *,
        dataset: Text | None = None,
        path: Text | None = None,
        panel: Text | None = None,
        date_order: Literal["dmy", "mdy"] | None = None,
        panel_fallback: bool | None = None,
        thesis_path: Text | None = None,
        thesis_command: Text | None = None,
        thesis_timeout_seconds: int | None = None,
        mode: Literal["paper", "watch"] | None = None,
        margin: Text | None = None,
        notional: Text | None = None,
        leverage: Text | None = None,
        stop_loss: Text | None = None,
        take_profit: Text | None = None,
        max_holding_minutes: int | None = None,
        margin_budget: Text | None = None,
        policy_path: Text | None = None,
        profile_path: Text | None = None,
        kill_switch_path: Text | None = None,
        max_event_age_seconds: int | None = None,
        interval_seconds: int | None = None,
        create_floor: bool | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[LoopStart]:
        """Start the signal loop in the background. If it runs already, nothing changes.

        dataset: Default: `signal_flow`.
        path: A saved CSV, read in place of the dataset's own sheet. For the operator.
        panel: The panel whose rows go with signals. Default: `anomaly_panel`, for the built-in flow.
        date_order: Whether the day or the month comes first in 05/06/2026, where no other date shows it.
        panel_fallback: With no fresh signal, take the panel's symbols, each at most once a day.
        thesis_path: A folder to watch for theses, or one file. A signal waits for a thesis of its symbol.
        thesis_command: A program that reads `{event, context}` and prints a thesis. With neither, the profile decides.
        thesis_timeout_seconds: Default 120.
        mode: `watch` runs every check and places no order. Default: paper.
        margin: The size as margin. It outranks `notional`, the thesis and the profile.
        notional: The size in the quote currency.
        stop_loss: The stop, as a price.
        take_profit: The target, as a price.
        max_holding_minutes: Close the position once it has been held this long.
        margin_budget: Refuse an order that needs more margin than this. It never sets a size.
        policy_path: A risk policy on top of the floor's, read anew for each event.
        profile_path: An autonomy profile in place of the floor's, read anew for each event.
        kill_switch_path: Open nothing while this file exists.
        max_event_age_seconds: Older signals are passed over. Default 900.
        interval_seconds: The pause between cycles. Default 60.
        create_floor: Where the floor does not exist, make a context floor with 1,000 USDT.
        """
        return self._send("loop start", locals())

    def loop_status(
        self,
        *,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[LoopStart]:
        """Show whether the signal loop runs, its heartbeat and its last cycle.
        """
        return self._send("loop status", locals())

    def loop_stop(
        self,
        *,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[LoopStart]:
        """Stop the signal loop after its cycle. Positions stay open, with their exits.
        """
        return self._send("loop stop", locals())

    def report_paper(
        self,
        *,
        limit: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ReportPaper]:
        """Report a trader's totals, open positions, latest trades and last days.

        limit: The most rows in each list. Default: a few.
        """
        return self._send("report paper", locals())

    def report_journal(
        self,
        *,
        head: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ReportJournal]:
        """Rehash a floor's journal and count its calls. A broken or cut chain is `journal_corrupt`.

        head: The `head` of an earlier report. If it has left the chain, the tail was cut.
        """
        return self._send("report journal", locals())

    def report_health(
        self,
        *,
        verify: bool | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ReportHealth]:
        """Report whether a floor is well: its loop's heartbeat, feeds, pauses and alert delivery.

        verify: Also rehash the whole journal, which takes longer as it grows.
        """
        return self._send("report health", locals())

    def report_daily(
        self,
        *,
        date: Text | None = None,
        limit: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ReportDaily]:
        """Report what one UTC day booked for a trader, with that day's cycles and alerts.

        date: Such as 2026-05-18. Default: the floor's today.
        limit: The most rows in each list. Default 5.
        """
        return self._send("report daily", locals())

    def report_alerts(
        self,
        *,
        kind: Literal["health", "daily", "recent"] | None = None,
        date: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ReportAlerts]:
        """Write alerts as plain text for a chat, and send nothing.

        kind: Default: `health`. `recent` lists the last pauses, liquidations and stale feeds.
        date: The day of a `daily` alert. Default: the floor's today.
        """
        return self._send("report alerts", locals())

    def report_replay(
        self,
        *,
        limit: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ReportReplay]:
        """Decide every recorded action again, and report the loop's decisions and what came of them.

        limit: How many of the last cycles to show. Default 8.
        """
        return self._send("report replay", locals())

    def report_review(
        self,
        *,
        save: bool | None = None,
        path: Text | None = None,
        overwrite: bool | None = None,
        limit: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ReportReview]:
        """Review closed trades by symbol, side and type of signal, and recommend what to block.

        save: Add the recommendations to the block lists that the gate applies.
        path: The same, and also write the lists to this file.
        overwrite: Replace a file that holds anything but such lists.
        limit: The most rows in each list, worst first. Default 12.
        """
        return self._send("report review", locals())

    def report_html(
        self,
        *,
        path: Text,
        backtest_id: Text | None = None,
        arena: Text | None = None,
        overwrite: bool | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[ReportHtml]:
        """Write a floor, a backtest or an arena as one HTML file, which needs no network and no script.

        path: Ends in .html.
        backtest_id: A kept backtest or sweep, in place of a floor.
        arena: An arena, in place of a floor.
        overwrite: Write over a file that is already there.
        """
        return self._send("report html", locals())

    def alert_setup(
        self,
        *,
        telegram_chat: Text | None = None,
        telegram_token: Text | None = None,
        webhook: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[AlertSetup]:
        """Have a running `serve` or loop send pauses, liquidations, stale feeds and the daily report to Telegram or a webhook. It sends one message now, and keeps the outlet only if that arrives.

        telegram_chat: The chat's number, or a channel's @name.
        telegram_token: The bot's token. Default: PAPERFLOOR_TELEGRAM_TOKEN, which stays out of a shell's history.
        webhook: A URL that takes a POST of JSON. Default: PAPERFLOOR_WEBHOOK.
        """
        return self._send("alert setup", locals())

    def alert_status(
        self,
        *,
        request_id: Text | None = None,
    ) -> Reply[AlertSetup]:
        """Show where alerts go, how many have arrived, and whether the last try failed.
        """
        return self._send("alert status", locals())

    def alert_off(
        self,
        *,
        request_id: Text | None = None,
    ) -> Reply[AlertSetup]:
        """Stop sending alerts, and forget every outlet's address.
        """
        return self._send("alert off", locals())

    def agent_guide(
        self,
        *,
        role: Literal["trader", "analyst", "researcher", "operator"] | None = None,
        no_prompt_text: bool | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[AgentGuide]:
        """Read the hard boundaries and the prompts of an agent's roles. It needs no network.

        role: Default: all of them.
        no_prompt_text: List the roles without their text.
        """
        return self._send("agent guide", locals())

    def skill_install(
        self,
        *,
        host: Literal["claude", "codex", "cursor"] | None = None,
        path: Text | None = None,
        overwrite: bool | None = None,
        request_id: Text | None = None,
    ) -> Reply[SkillInstall]:
        """Install the Paperfloor skill for an agent host, or into any folder of skills.

        host: Installs into this host's `skills` folder in your user folder, such as ~/.claude/skills.
        path: A folder of skills, such as .claude/skills. The skill goes into `paperfloor` inside it.
        overwrite: Replace files that differ.
        """
        return self._send("skill install", locals())

    def turn_list(
        self,
        *,
        limit: int | None = None,
        cursor: Text | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[TurnList]:
        """List the turns of a roster's model or program, oldest first: how each ended, and its tokens.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("turn list", locals())

    def turn_show(
        self,
        *,
        turn: int | None = None,
        limit: int | None = None,
        cursor: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[TurnShow]:
        """Show one turn of a roster's model: every prompt, reply and tool result.

        turn: Its number. Default: the latest.
        limit: The most steps to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("turn show", locals())

    def token_create(
        self,
        *,
        seat: Literal["operator", "trader", "viewer", "bridge"],
        floor: Text | None = None,
        trader: Text | None = None,
        valid_seconds: int | None = None,
        request_id: Text | None = None,
    ) -> Reply[TokenCreate]:
        """Create a token for a seat. It is shown only this once, and only its hash is stored.

        floor: A trader's floor, where there are several.
        trader: The trader, where its floor has several.
        valid_seconds: How long it lasts. Default: until it is revoked.
        """
        return self._send("token create", locals())

    def token_list(
        self,
        *,
        limit: int | None = None,
        cursor: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[TokenList]:
        """List the ids and seats of all tokens.

        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("token list", locals())

    def token_revoke(
        self,
        *,
        token_id: Text | None = None,
        token: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[TokenCreate]:
        """Revoke a token. Its very next call is refused, on every server of this home.

        token_id: From `token list`.
        token: The token itself, where its id is not known.
        """
        return self._send("token revoke", locals())

    def journal_list(
        self,
        *,
        newest_first: bool | None = None,
        of_home: bool | None = None,
        limit: int | None = None,
        cursor: int | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[JournalList]:
        """List the calls in a floor's journal, oldest first. A trader sees only its own.

        newest_first: Start with the newest entry.
        of_home: The home's journal, which holds imports, tokens and backtests. For the operator.
        limit: The most rows to return.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("journal list", locals())

    def journal_show(
        self,
        *,
        audit_id: Text,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[JournalShow]:
        """Show one entry: the call, the actions that it asked for, its events and its outcome.

        audit_id: Such as `main:12`.
        """
        return self._send("journal show", locals())

    def journal_verify(
        self,
        *,
        head: Text | None = None,
        of_home: bool | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[JournalVerify]:
        """Rehash every entry of a floor's journal, and its pinned data.

        head: The `head` of an earlier check. If it has left the chain, the tail was cut.
        of_home: Check the home's journal instead.
        """
        return self._send("journal verify", locals())

    def journal_replay(
        self,
        *,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[JournalReplay]:
        """Decide every recorded action again, and compare the events with those recorded.
        """
        return self._send("journal replay", locals())

    def journal_export(
        self,
        *,
        path: Text,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[JournalVerify]:
        """Write a floor's journal to a new file, one JSON line for each entry.
        """
        return self._send("journal export", locals())

    def journal_reindex(
        self,
        *,
        of_home: bool | None = None,
        floor: Text | None = None,
        trader: Text | None = None,
        request_id: Text | None = None,
    ) -> Reply[JournalReindex]:
        """Rebuild a floor's lists and snapshot from its entries.

        of_home: Rebuild the home's instead.
        """
        return self._send("journal reindex", locals())

    def bundle_export(
        self,
        *,
        path: Text,
        floor: Text | None = None,
        arena: Text | None = None,
        hashes_only: bool | None = None,
        request_id: Text | None = None,
    ) -> Reply[BundleExport]:
        """Write a floor's law, journal, data and documents, or a whole arena, to one new, signed file. It holds no token. An arena's holds its real data, and so unmasks its episodes.

        floor: Needed where there are several.
        arena: In place of a floor: an arena, with every attempt.
        hashes_only: Hold only the data files' hashes, for data that is large or may not be passed on.
        """
        return self._send("bundle export", locals())

    def bundle_verify(
        self,
        *,
        path: Text,
        signer: Text | None = None,
        limit: int | None = None,
        cursor: int | None = None,
        request_id: Text | None = None,
    ) -> Reply[BundleVerify]:
        """Check a bundle offline: its signature, every entry and file, and every fill and score, decided again. The reply says what that proves and what it does not. No floor is made.

        signer: The `signer` that you expect, as its owner gave it to you.
        limit: The most scores to return. Default 10, and 4 of an arena.
        cursor: The `next_cursor` of the page before.
        """
        return self._send("bundle verify", locals())

    def request_show(
        self,
        *,
        request_id: Text,
        floor: Text | None = None,
        trader: Text | None = None,
    ) -> Reply[RequestShow]:
        """Look up what became of a call whose reply was lost, without running it again.

        request_id: The id that the call was sent with, from this same seat.
        """
        return self._send("request show", locals())
