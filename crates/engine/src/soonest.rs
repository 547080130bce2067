//! Which of several markets comes first.

use std::{hint::select_unpredictable, ops::Range};

use paperfloor_core::Time;

pub struct Soonest {
    pub time: Time,
    /// From the first market with that time to the last. Those between may have a later one.
    pub places: Range<usize>,
}

impl Soonest {
    pub const NONE: Self = Self { time: Time::NEVER, places: 0..0 };

    /// Takes the markets' times in rising order of place.
    #[inline(always)]
    pub fn see(&mut self, place: usize, time: Time) {
        self.places.start = select_unpredictable(time < self.time, place, self.places.start);
        self.places.end = select_unpredictable(time <= self.time, place + 1, self.places.end);
        self.time = self.time.min(time);
    }
}
