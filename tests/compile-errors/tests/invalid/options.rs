enact::protocol! {
    types = { dome: bool };

    Order {
        roles Buyer, Seller
        parameters out id key, out done

        Buyer -> Seller: Ask[out id, out done]
    }
}

fn main() {}
