//! Stand-ins for the parts of the standard library that are slow to compile.
//!
//! Each type of B-tree, and each call that sorts with a closure, compiles its algorithm anew. Every
//! user's first build pays for that, so those are kept for where speed or size calls for them.

mod shared_sort;
mod sorted_map;

pub use self::shared_sort::SharedSort;
pub use self::sorted_map::SortedMap;

pub trait InsertAll: Iterator + Sized {
    /// Like `collect`, which for a B-tree or a JSON object compiles a sort at each call.
    fn insert_all<C: Default + Extend<Self::Item>>(self) -> C {
        let mut all = C::default();
        all.extend(self);
        all
    }
}

impl<I: Iterator> InsertAll for I {}
