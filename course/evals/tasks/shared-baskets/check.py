from store.basket import Basket
from store.visits import basket_for

basket_for(1).add("tea")
assert basket_for(2).items == []
assert basket_for(1).items == ["tea"]
assert Basket(["jam"]).items == ["jam"]
