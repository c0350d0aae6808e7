//! Commitments whose names and keys are awkward in Rust.

use enact::__private::Tables;
use enact::Commitment;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Code(u8);

enact::protocol! {
    types = { type: Code },
    derive = [Eq];

    Awkward {
        roles commitment, Commitment
        parameters out type: key int, out self: string

        commitment -> Commitment: Option[out type]
        Commitment -> commitment: Some[in type, out self]

        commitment Option Commitment to commitment create Option discharge Some[, Option + 36500 days]
        commitment Self Commitment to commitment create Option discharge Some
        commitment pay-up Commitment to commitment create Option discharge Some
        commitment PayUp Commitment to commitment create created Self discharge Some[Option - 1 hour,]
    }
}

#[test]
fn each_commitment_has_a_type_of_its_own_with_typed_keys() {
    use awkward::commitment;

    fn spelling<C: Commitment + Eq>(_: &C) -> [String; 2] {
        let it = &C::Protocol::TABLES.commitments[C::INDEX];
        [it.name.clone(), it.discharge.spell(C::Protocol::TABLES)]
    }

    let option = commitment::Option { r#type: Code(1) };
    assert_eq!(spelling(&option), ["Option", "Some[, Option + 36500 days]"]);
    assert_eq!(spelling(&commitment::Self_ { r#type: Code(1) })[0], "Self");
    assert_eq!(
        spelling(&commitment::PayDashUp { r#type: Code(1) })[0],
        "pay-up"
    );
    let last = commitment::PayUp { r#type: Code(1) };
    assert_eq!(spelling(&last), ["PayUp", "Some[Option - 1 hour,]"]);
}
