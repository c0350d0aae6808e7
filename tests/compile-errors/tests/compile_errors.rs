//! What does not compile. Each file in `invalid` has a twin in `valid`, which is compiled
//! here as a module.

#[allow(dead_code, unreachable_pub, clippy::needless_pass_by_value)]
mod valid {
    mod already_bound;
    mod ill_formed;
    mod nil_known;
    mod not_live;
    mod options;
    mod own_name;
    mod second_award;
    mod send_or_open;
    mod two_sends;
    mod unknown_in;
    mod unmet_requirement;
    mod unsafe_protocol;
    mod wrong_fields;
    mod wrong_role;
}

#[test]
fn invalid_emissions_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/invalid/*.rs");
}
