//! One commit's changes to forms and tasks, as a row of `enact_pending` has them.

use rusqlite::Result;

use super::packing::{malformed, put_number, put_text, take_number, take_text};

/// The kinds of change. None is 0, so that a page of zeros is not taken for changes.
const PUT: i64 = 1;
const DELETE: i64 = 2;
const ADD_FORM: i64 = 3;
const REMOVE_FORM: i64 = 4;
const PUT_QUOTING: i64 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change<'a> {
    Put(&'a str, &'a str),
    /// The note has the bindings of the message at a position, between two texts.
    PutQuoting(&'a str, i64, [&'a str; 2]),
    Delete(&'a str),
    /// With its message, its bindings and its time.
    AddForm(FormRef<'a>, [&'a str; 2], i64),
    RemoveForm(FormRef<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FormRef<'a> {
    pub(super) history: i64,
    pub(super) keys: &'a str,
    pub(super) identity: &'a str,
}

/// The last text in each field. The next is packed by how it differs from that.
#[derive(Default)]
struct Fields<T> {
    key: T,
    note: T,
    ending: T,
    keys: T,
    identity: T,
    message: T,
    bindings: T,
}

pub(super) fn pack(changes: &[Change<'_>]) -> Vec<u8> {
    fn text<'a>(out: &mut Vec<u8>, last: &mut &'a str, text: &'a str) {
        put_text(out, std::mem::replace(last, text), text);
    }

    let (mut bytes, mut last) = (Vec::with_capacity(32 * changes.len()), Fields::default());
    let out = &mut bytes;
    for &change in changes {
        let kind = match change {
            Change::Put(..) => PUT,
            Change::PutQuoting(..) => PUT_QUOTING,
            Change::Delete(_) => DELETE,
            Change::AddForm(..) => ADD_FORM,
            Change::RemoveForm(_) => REMOVE_FORM,
        };
        put_number(out, kind);
        match change {
            Change::Put(key, _) | Change::PutQuoting(key, ..) | Change::Delete(key) => {
                text(out, &mut last.key, key);
            }
            Change::AddForm(form, ..) | Change::RemoveForm(form) => {
                put_number(out, form.history);
                text(out, &mut last.keys, form.keys);
                text(out, &mut last.identity, form.identity);
            }
        }
        match change {
            Change::Put(_, note) => text(out, &mut last.note, note),
            Change::PutQuoting(_, position, [before, after]) => {
                put_number(out, position);
                text(out, &mut last.note, before);
                text(out, &mut last.ending, after);
            }
            Change::AddForm(_, [message, bindings], time) => {
                text(out, &mut last.message, message);
                text(out, &mut last.bindings, bindings);
                put_number(out, time);
            }
            Change::Delete(_) | Change::RemoveForm(_) => {}
        }
    }
    bytes
}

pub(super) fn unpack(mut bytes: &[u8], mut visit: impl FnMut(Change<'_>)) -> Result<()> {
    let (bytes, mut last) = (&mut bytes, Fields::<Vec<u8>>::default());
    while !bytes.is_empty() {
        visit(match take_number(bytes)? {
            PUT => Change::Put(
                take_text(bytes, &mut last.key)?,
                take_text(bytes, &mut last.note)?,
            ),
            PUT_QUOTING => Change::PutQuoting(
                take_text(bytes, &mut last.key)?,
                take_number(bytes)?,
                [
                    take_text(bytes, &mut last.note)?,
                    take_text(bytes, &mut last.ending)?,
                ],
            ),
            DELETE => Change::Delete(take_text(bytes, &mut last.key)?),
            kind @ (ADD_FORM | REMOVE_FORM) => {
                let form = FormRef {
                    history: take_number(bytes)?,
                    keys: take_text(bytes, &mut last.keys)?,
                    identity: take_text(bytes, &mut last.identity)?,
                };
                if kind == REMOVE_FORM {
                    Change::RemoveForm(form)
                } else {
                    let message = take_text(bytes, &mut last.message)?;
                    let bindings = take_text(bytes, &mut last.bindings)?;
                    Change::AddForm(form, [message, bindings], take_number(bytes)?)
                }
            }
            _ => return Err(malformed()),
        });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_change_comes_back() -> Result<()> {
        let form = FormRef {
            history: 3,
            keys: "é",
            identity: "M é",
        };
        let changes = [
            Change::Put("task/1", "{a}"),
            Change::PutQuoting("task/2", 1 << 40, ["{a:", "}"]),
            Change::AddForm(form, ["M", "{}"], -1),
            Change::Delete("task/1"),
            Change::RemoveForm(form),
        ];
        let mut expected = changes.into_iter();
        unpack(&pack(&changes), |it| assert_eq!(Some(it), expected.next()))?;
        assert_eq!(expected.next(), None);
        Ok(())
    }
}
