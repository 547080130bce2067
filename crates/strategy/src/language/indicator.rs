//! The only module that calls TA-Lib.

use std::{ops::RangeInclusive, sync::LazyLock};

use paperfloor_core::Interval;
pub use ta_lib::abstract_api::FuncId;
use ta_lib::{
    Core, RetCode,
    abstract_api::{InputType, OptInputType, OutputType, ParamHolder},
};

use super::graph::{Field, ONE};

static LIBRARY: LazyLock<Core> = LazyLock::new(Core::new);

/// In the order of TA-Lib's price flags.
const PRICE_FIELDS: [Field; 5] =
    [Field::Open, Field::High, Field::Low, Field::Close, Field::Volume];

/// How much of the past a value depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// A fixed number of bars.
    Window,
    /// The bars of its UTC day.
    Day,
    /// Every bar so far.
    All,
}

/// What an indicator's result is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    Input,
    InputSquared,
    Pure,
}

/// One output of one TA-Lib function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Study {
    pub function: FuncId,
    pub output: usize,
    pub memory: Memory,
    pub unit: Unit,
}

/// The values that one of a study's settings may take.
pub struct Allowed {
    pub range: RangeInclusive<f64>,
    pub whole: bool,
}

impl Study {
    /// The series that it reads: a field of the bar, or `None` for one that the caller chooses.
    pub fn series(&self) -> impl Iterator<Item = Option<Field>> {
        self.function.info().inputs.iter().flat_map(|input| match input.kind {
            InputType::Price => price_slots(input.flags.bits())
                .map(|slot| Some(PRICE_FIELDS[slot]))
                .collect::<Vec<_>>(),
            _ => vec![None],
        })
    }

    pub fn allowed(&self, setting: usize) -> Allowed {
        match self.function.info().opt_inputs[setting].kind {
            OptInputType::IntegerRange { min, max, .. } => {
                Allowed { range: min.into()..=max.into(), whole: true }
            }
            OptInputType::RealRange { min, max, .. } => Allowed { range: min..=max, whole: false },
            _ => unreachable!("no function of the language takes a listed setting"),
        }
    }

    /// TA-Lib refuses a length of 1 for these, though it plainly means the input itself.
    pub fn is_identity_over_one_bar(&self) -> bool {
        matches!(self.function, FuncId::MAX | FuncId::MIN | FuncId::SUM | FuncId::MEDIAN)
    }
}

fn price_slots(flags: u32) -> impl Iterator<Item = usize> {
    (0..PRICE_FIELDS.len()).filter(move |slot| flags & (1 << slot) != 0)
}

/// A study with its settings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Indicator {
    study: Study,
    /// The bits of floats.
    settings: Vec<u64>,
    lookback: usize,
}

impl Indicator {
    /// `None` if the settings do not go together.
    pub fn new(study: Study, settings: &[f64]) -> Option<Self> {
        let settings = settings.iter().map(|setting| setting.to_bits()).collect();
        let mut indicator = Self { study, settings, lookback: 0 };
        indicator.lookback = indicator.prepare().and_then(|call| call.lookback()).ok()?;
        Some(indicator)
    }

    pub fn memory(&self) -> Memory {
        self.study.memory
    }

    pub fn unit(&self) -> Unit {
        self.study.unit
    }

    /// The bars that it reads before its first value.
    pub fn lookback(&self) -> usize {
        self.lookback
    }

    /// How many earlier bars can change a value on bars of `interval`. `None` if all can.
    pub fn reach(&self, interval: Interval) -> Option<u64> {
        use FuncId::{ADX, ATR, DEMA, EMA, MINUS_DI, PLUS_DI, RMA, RSI, TEMA, TRIX};
        let lookback = self.lookback as u64;
        match (self.study.memory, self.study.function) {
            (Memory::Window, _) => Some(lookback),
            (Memory::Day, _) => Some((Interval::DAY.millis() / interval.millis()) as u64),
            // A bar's weight falls by e with each length, and e^-64 is far below a rounding.
            (_, ADX | ATR | DEMA | EMA | MINUS_DI | PLUS_DI | RMA | RSI | TEMA | TRIX) => {
                Some(64 * (lookback + 1))
            }
            (Memory::All, _) => None,
        }
    }

    /// Whether it is the plain mean of its lookback and the bar itself.
    pub fn is_mean(&self) -> bool {
        self.study.function == FuncId::SMA
    }

    /// The bars that it goes over again for each value. Most keep running totals instead.
    pub fn rescanned(&self) -> usize {
        use FuncId::{AVGDEV, CCI, MEDIAN, PERCENTRANK};
        let rescans = matches!(self.study.function, AVGDEV | CCI | MEDIAN | PERCENTRANK);
        if rescans { f64::from_bits(self.settings[0]) as usize } else { 0 }
    }

    /// Writes the value of every bar after the lookback. The inputs hold no NaN.
    pub fn compute(&self, inputs: &[&[f64]], out: &mut [f64]) {
        if self.call(inputs, out).is_err() {
            out.fill(f64::NAN);
        }
        match self.study.unit {
            Unit::Input => {}
            Unit::InputSquared => out.iter_mut().for_each(|value| *value /= ONE),
            Unit::Pure => out.iter_mut().for_each(|value| *value *= ONE),
        }
    }

    fn prepare<'a>(&self) -> Result<ParamHolder<'a>, RetCode> {
        let mut call = self.study.function.new_call(&LIBRARY);
        for (index, &bits) in self.settings.iter().enumerate() {
            let setting = f64::from_bits(bits);
            if self.study.allowed(index).whole {
                call.set_opt_input(index, setting as i32)?;
            } else {
                call.set_opt_input(index, setting)?;
            }
        }
        Ok(call)
    }

    fn call(&self, inputs: &[&[f64]], out: &mut [f64]) -> Result<(), RetCode> {
        let (info, count) = (self.study.function.info(), out.len());
        let room = |kind, index: usize| {
            let spare = info.outputs[index].kind == kind
                && (index != self.study.output || kind == OutputType::Integer);
            if spare { count } else { 0 }
        };
        let mut spares: Vec<_> = (0..info.outputs.len())
            .map(|i| (vec![0.0; room(OutputType::Real, i)], vec![0; room(OutputType::Integer, i)]))
            .collect();

        let mut call = self.prepare()?;
        let mut series = inputs.iter().copied();
        for (slot, input) in info.inputs.iter().enumerate() {
            if input.kind == InputType::Price {
                let mut fields = [None; 5];
                price_slots(input.flags.bits()).for_each(|field| fields[field] = series.next());
                let [open, high, low, close, volume] = fields;
                call.set_price_input(slot, open, high, low, close, volume, None)?;
            } else {
                call.set_input(slot, series.next().unwrap_or_default())?;
            }
        }
        let mut wanted = Some(&mut *out);
        for (index, (reals, integers)) in spares.iter_mut().enumerate() {
            if !integers.is_empty() {
                call.set_int_output(index, integers)?;
            } else {
                call.set_output(index, wanted.take_if(|_| reals.is_empty()).unwrap_or(reals))?;
            }
        }
        call.call(0, self.lookback + count - 1)?;

        let (_, integers) = &spares[self.study.output];
        out.iter_mut().zip(integers).for_each(|(value, &integer)| *value = integer.into());
        Ok(())
    }
}
