//! The protocols that the programs use.

enact::include_protocol!("../../examples/protocols/purchase.bspl");
enact::include_protocol!("../protocols/tender.bspl");
enact::include_protocol!("../protocols/peer-review.bspl");
