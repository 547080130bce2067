//! A floor's traders, each parsed from the snapshot only when it is first needed. Most calls
//! concern one, and a CLI call opens its floor anew.

use std::{collections::BTreeMap, ops::Index};

use paperfloor_core::Lazy;
use serde::{Deserialize, Serialize};

use crate::{Name, Trader};

#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Roll(BTreeMap<Name, Lazy<Trader>>);

impl Roll {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains_key(&self, name: &Name) -> bool {
        self.0.contains_key(name)
    }

    pub fn get(&self, name: &Name) -> Option<&Trader> {
        self.0.get(name).map(Lazy::get)
    }

    pub fn get_key_value(&self, name: &Name) -> Option<(&Name, &Trader)> {
        self.0.get_key_value(name).map(|(name, it)| (name, it.get()))
    }

    pub fn keys(&self) -> impl Iterator<Item = &Name> + Clone {
        self.0.keys()
    }

    pub fn values(&self) -> impl Iterator<Item = &Trader> + Clone {
        self.0.values().map(Lazy::get)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, &Trader)> + Clone {
        self.those(|_| true)
    }

    /// Unlike a filter on [`Self::iter`], it parses no other.
    pub fn those(
        &self,
        is_wanted: impl Fn(&Name) -> bool + Clone,
    ) -> impl Iterator<Item = (&Name, &Trader)> + Clone {
        self.0.iter().filter(move |(name, _)| is_wanted(name)).map(|(name, it)| (name, it.get()))
    }

    pub(crate) fn get_mut(&mut self, name: &Name) -> Option<&mut Trader> {
        self.0.get_mut(name).map(Lazy::get_mut)
    }

    pub(crate) fn insert(&mut self, name: Name, trader: Trader) {
        self.0.insert(name, trader.into());
    }
}

impl Index<&Name> for Roll {
    type Output = Trader;

    fn index(&self, name: &Name) -> &Trader {
        self.0[name].get()
    }
}
