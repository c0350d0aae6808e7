//! A list that never moves its items, so that growing costs the same however long it is.

use std::ops::{Index, IndexMut};

const PAGE: usize = 64;

/// The last page is filled up with defaults.
#[derive(Debug, Default)]
pub(super) struct Pages<T> {
    pages: Vec<Box<[T; PAGE]>>,
    len: usize,
}

impl<T: Default> Pages<T> {
    /// Adds a default item, and returns its position.
    #[inline]
    pub(super) fn add(&mut self) -> usize {
        if self.len.is_multiple_of(PAGE) {
            self.add_page();
        }
        self.len += 1;
        self.len - 1
    }

    #[inline(never)]
    fn add_page(&mut self) {
        let page: Box<[T]> = (0..PAGE).map(|_| T::default()).collect();
        self.pages.extend(page.try_into().ok());
    }

    #[inline]
    pub(super) fn get(&self, position: usize) -> Option<&T> {
        Some(&self.pages.get(position / PAGE)?[position % PAGE])
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &T> {
        self.pages.iter().flat_map(|it| it.iter()).take(self.len)
    }
}

impl<T> Index<usize> for Pages<T> {
    type Output = T;

    #[inline]
    fn index(&self, position: usize) -> &T {
        &self.pages[position / PAGE][position % PAGE]
    }
}

impl<T> IndexMut<usize> for Pages<T> {
    #[inline]
    fn index_mut(&mut self, position: usize) -> &mut T {
        &mut self.pages[position / PAGE][position % PAGE]
    }
}
