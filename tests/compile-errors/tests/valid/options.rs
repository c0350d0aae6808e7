enact::protocol! {
    types = { done: bool };

    Order {
        roles Buyer, Seller
        parameters out id key, out done

        Buyer -> Seller: Ask[out id, out done]
    }
}
