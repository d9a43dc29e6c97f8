"""Korean words that say nothing of a text's subject, spelt as the default analyzer gives them."""

_GROUPS = {
    "dependent nouns": "것 거 게 건 걸 수 등 등등 및 때 데 뿐 듯 바 줄 중 간 내 측 쪽 번 만큼 대로 따위 때문 나름 터",
    "pronouns": "나 너 저 그 이 제 우리 저희 너희 그녀 당신 자기 자신 누구 무엇 뭐 어디 언제 이것 그것 저것 이거 그거 "
    "저거 이건 그건 이게 그게 이걸 그걸 여기 거기 저기",
    "determiners": "이런 그런 저런 어떤 무슨 어느 모든 여러 각 각각 각종 다른 해당 한 두 몇",
    "links": "그리고 그러나 그런데 근데 그래서 그래도 그러면 그러므로 하지만 또 또는 또한 혹은 즉 및 따라서 다만 "
    "한편 특히 아울러 게다가",
    "forms that stand for a particle": "위 위해 대해 대한 관해 관한 통해 의해 인해 따라 관련",
    "degree": "더 덜 좀 잘 안 못 다 모두 매우 아주 너무 정말 진짜 참 가장 제일 그냥 약간 조금 많이 거의 바로 역시 다시 "
    "이미 아직 왜",
    "time and extent": "이번 지난 오늘 어제 내일 올해 현재 지금 이제 앞 뒤 전 후 이후 이전 이상 이하 이내 "
    "동안 경우 정도",
    "light predicates": "하다 되다 돼다 이다 아니다 있다 없다 같다 않다 그렇다 이렇다 저렇다 어떻다 그러다 싶다 따르다 "
    "위하다 대하다 관하다 의하다 통하다",
    "suffixes": "들 적 님 씩 쯤",
}

KOREAN_STOP_WORDS = tuple(sorted({word for words in _GROUPS.values() for word in words.split()}))
