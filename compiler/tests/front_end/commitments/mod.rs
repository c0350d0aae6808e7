//! Commitments: how they are read, what their names and keys are, and what tools do with them.

mod checks;
mod reading;
mod tools;

use enact_compiler::internal::{Protocol, lower, resolve};

use crate::{rendered, sources};

const PURCHASE: &str = "Purchase {
  roles Buyer, Seller
  parameters out id key, out price: int, out done
  private due: timestamp, sent
  Seller -> Buyer: Quote[out id, out price, out due]
  Buyer -> Seller: Buy[in id, in price, out done]
  Buyer -> Seller: Reject[in id, in price, out done]
  Seller -> Buyer: Ship[in id, in done, out sent]
  Seller -> Buyer: Refund[in id, in done, out sent]
";

const TENDER: &str = "Pay Up {
  roles Payer, Payee
  parameters in bill key, in who, out receipt
  private by: timestamp
  Payee -> Payer: Bill[in bill, in who, out by]
  Payer -> Payee: Transfer[in bill, in who, in by, out receipt]
  commitment Payment Payer to Payee create Bill discharge Transfer[, by]
  commitment Late Payer to Payee create violated Payment discharge Transfer
}
Tender {
  roles Shipper, many Carrier
  parameters out load key, out paid
  private carrier: Carrier, price, note
  Shipper -> carrier: Award[out load, out carrier]
  carrier -> Shipper: Report[in load, in carrier, out price]
  carrier -> Shipper: Report[in load, in carrier, out note]
  Pay Up(Shipper, carrier, in load, in carrier, out paid)
";

fn with(head: &str, commitments: &str) -> String {
    format!("{head}  {commitments}\n}}")
}

/// Each commitment on one line in the usual spelling, with its keys and any comment.
pub(crate) fn spelled(protocol: &Protocol) -> Vec<String> {
    let schema = lower(protocol);
    let each = protocol.commitments.iter().zip(&schema.commitments);
    let each = each.map(|(commitment, table)| {
        let [debtor, creditor] = protocol.debtor_and_creditor(commitment);
        let keys = table.keys.iter().map(|&it| &*schema.parameters[it].name);
        let keys = keys.collect::<Vec<_>>().join(", ");
        let mut words = vec![format!("{}({keys}) {debtor} to {creditor}", table.name)];
        words.extend((table.clauses()).map(|(word, it)| format!("{word} {}", it.spell(&schema))));
        words.extend(table.docs.iter().map(|it| format!("// {it}")));
        words.join(" ")
    });
    each.collect()
}

/// The commitments of the last protocol of a text that has no errors.
#[track_caller]
fn read(text: &str) -> Vec<String> {
    let analysis = resolve(sources(&[text]));
    assert!(!analysis.has_errors(), "{text}\n{}", rendered(&analysis));
    spelled(analysis.protocols.last().expect("a protocol"))
}
