enact::protocol! {
    Order {
        roles Buyer, Seller
        parameters out id key, out done
        private held

        Buyer -> Seller: Ask[out id]
        Buyer -> Seller: Hold[in id, out held]
        Seller -> Buyer: Ship[in id, nil held, out done]
    }
}

fn main() {}
