use std::cmp::Ordering;

/// Stable sorts that share one compiled sort, of positions. They allocate only if something moves.
pub trait SharedSort<T> {
    fn shared_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn shared_sort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.shared_sort_by(|a, b| key(a).cmp(&key(b)));
    }

    fn shared_sort(&mut self)
    where
        T: Ord,
    {
        self.shared_sort_by(T::cmp);
    }
}

impl<T> SharedSort<T> for [T] {
    fn shared_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        for (a, b) in swaps(self.len(), &|a, b| compare(&self[a], &self[b])) {
            self.swap(a, b);
        }
    }
}

/// The swaps that put so many items in order.
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    if (1..count).all(|it| compare(it - 1, it).is_le()) {
        return Vec::new();
    }
    let mut sources: Vec<_> = (0..count).collect();
    sources.sort_by(|&a, &b| compare(a, b));
    let mut swaps = Vec::with_capacity(count);
    for start in 0..count {
        // The item from `start` is carried round its cycle, and each place that it leaves is done.
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == start {
                break;
            }
            swaps.push((place, source));
            place = source;
        }
    }
    swaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_standard_stable_sort_on_every_short_list() {
        for length in 0..=6 {
            for digits in 0..5_usize.pow(length) {
                let item = |place| (digits / 5_usize.pow(place) % 5, place);
                let mut ours: Vec<_> = (0..length).map(item).collect();
                let mut standard = ours.clone();
                ours.shared_sort_by_key(|it| it.0);
                standard.sort_by_key(|it| it.0);
                assert_eq!(ours, standard);
            }
        }
    }
}
