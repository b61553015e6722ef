package job

import "testing"

func TestCostArithmeticIsExact(t *testing.T) {
	sum := Cost{Tokens: 1, Money: FromUSD(0.1)}.Add(Cost{Tokens: 2, Money: FromUSD(0.2)})
	if remainder := sum.Sub(Cost{Tokens: 3, Money: FromUSD(0.3)}); remainder != (Cost{}) {
		t.Errorf("0.1 + 0.2 - 0.3 leaves %+v, expected zero", remainder)
	}
	if actual := sum.Money.USD(); actual != 0.3 {
		t.Errorf("USD() = %v, expected 0.3", actual)
	}
}
