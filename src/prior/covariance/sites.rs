//! The places at which a field is measured or reported.

use std::sync::Arc;

/// Positions, each with its row of the scan. Covariances that are given between rows go by the row.
#[derive(Clone, Debug)]
pub struct Sites {
    pub x: Arc<[f64]>,
    pub rows: Arc<[usize]>,
}

/// The row of a site that is not one of the scan's.
const NO_ROW: usize = usize::MAX;

/// The sites of the data and of a report together, and where each of theirs went.
pub struct Union {
    pub sites: Sites,
    pub data: Vec<usize>,
    pub targets: Vec<usize>,
}

impl Union {
    /// A value for each site, from one for each datum.
    pub fn spread(&self, values: &[f64], elsewhere: f64) -> Vec<f64> {
        let mut spread = vec![elsewhere; self.sites.count()];
        self.data.iter().zip(values).for_each(|(&site, &value)| spread[site] = value);
        spread
    }

    /// The datum, if any, that shares each target's site.
    pub fn data_of_targets(&self) -> Vec<Option<usize>> {
        self.targets.iter().map(|site| self.data.binary_search(site).ok()).collect()
    }
}

impl Sites {
    /// These rows of a scan.
    pub fn of_rows(x: &[f64], rows: &[usize]) -> Self {
        Self { x: rows.iter().map(|&row| x[row]).collect(), rows: rows.into() }
    }

    /// Every row of a scan.
    pub fn in_order(x: &[f64]) -> Self {
        Self { x: x.into(), rows: (0..x.len()).collect() }
    }

    /// 0, 1, 2, ...
    pub fn grid(size: usize) -> Self {
        Self { x: (0..size).map(|row| row as f64).collect(), rows: (0..size).collect() }
    }

    /// Positions that belong to no row.
    pub fn anywhere(x: &[f64]) -> Self {
        Self { x: x.into(), rows: x.iter().map(|_| NO_ROW).collect() }
    }

    pub fn count(&self) -> usize {
        self.x.len()
    }

    pub fn pick(&self, indices: &[usize]) -> Self {
        Self { x: indices.iter().map(|&i| self.x[i]).collect(), rows: indices.iter().map(|&i| self.rows[i]).collect() }
    }

    /// Both lists must rise in x, and in the row at one x. A target shares the site of a datum where it can.
    pub fn union(&self, targets: &Self) -> Union {
        let (mut x, mut rows) = (Vec::new(), Vec::new());
        let (mut data_at, mut targets_at) = (Vec::with_capacity(self.count()), Vec::with_capacity(targets.count()));
        let next = |sites: &Self, done: usize| sites.x.get(done).map(|&x| (x, sites.rows[done]));
        loop {
            let (site, is_datum, is_target) = match (next(self, data_at.len()), next(targets, targets_at.len())) {
                (Some(datum), Some(target)) if datum == target || (datum.0, NO_ROW) == target => (datum, true, true),
                (Some(datum), Some(target)) if datum < target => (datum, true, false),
                (Some(datum), None) => (datum, true, false),
                (_, Some(target)) => (target, false, true),
                (None, None) => break,
            };
            data_at.extend(is_datum.then_some(x.len()));
            targets_at.extend(is_target.then_some(x.len()));
            x.push(site.0);
            rows.push(site.1);
        }
        Union { sites: Self { x: x.into(), rows: rows.into() }, data: data_at, targets: targets_at }
    }
}
