//! Compiles the protocol of the logistics example.

fn main() -> Result<(), enact_compiler::Error> {
    enact_compiler::compile("protocols/logistics.bspl")
}
