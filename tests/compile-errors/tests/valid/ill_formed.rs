enact::protocol! {
    Order {
        roles Buyer, Seller
        parameters out id key, out done

        Buyer -> Seller: Ask[out id]
        Seller -> Buyer: Ship[in id, out done]
    }
}
