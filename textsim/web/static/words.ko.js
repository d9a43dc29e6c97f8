const number = (count) => count.toLocaleString("ko");

const PARAMETERS = { q: "검색어", first: "첫 번째 글", second: "두 번째 글", where: "필터", offset: "건너뛸 결과", prefer: "선택한 문서", retain: "선택한 문서", threshold: "기준값" };
const BY_STATUS = {
  401: "토큰이 없거나 맞지 않습니다.",
  403: "허용되지 않은 요청입니다. 서버가 알려 준 주소로 다시 열어 주세요.",
  404: "문서를 찾을 수 없습니다. 그사이 삭제되었을 수 있습니다.",
  409: "그사이 색인이 바뀌었습니다. 다시 시도해 주세요.",
  410: "원본 파일이 바뀌었거나 없어졌습니다.",
  413: "한 번에 4MB까지 보낼 수 있습니다. 내용을 줄여 주세요.",
  503: "색인 파일을 읽을 수 없습니다. 잠시 뒤에도 같다면 서버를 실행한 사람에게 알려 주세요.",
};

/** The server's errors are in English, so they are worded anew from their code or status. */
const PLACES = { row: "행", line: "번째 줄", page: "쪽", slide: "번 슬라이드", paragraph: "번째 문단", item: "번째 항목" };

function problem({ status, code, name, cell, limit }) {
  const what = PARAMETERS[name] ?? "입력값";
  if (code === "too_long") return `${what}: ${number(limit)}자까지 입력할 수 있습니다. 내용을 줄여 주세요.`;
  if (code === "too_many") return `${what}: ${number(limit)}개까지 지정할 수 있습니다.`;
  if (code === "too_large") return `${what}: ${number(limit)} 이하여야 합니다.`;
  if (code === "too_small") return `${what}: ${number(limit)} 이상이어야 합니다.`;
  if (code === "query_limit") return "검색 조건은 64개까지, 괄호는 16겹까지 쓸 수 있습니다.";
  if (code === "field" && cell) return `‘${name}’ 항목에 다른 값과 비교할 수 없는 값이 있습니다: ‘${cell}’. 이 항목의 조건이나 정렬을 빼거나, 문서의 값을 고쳐 주세요.`;
  if (code === "field") return `‘${name}’ 항목에는 이 조건이나 정렬을 쓸 수 없습니다. 항목 이름을 확인하고, 숫자는 항목과 같은 단위로, 날짜는 2024-03-02처럼 입력해 주세요.`;
  return BY_STATUS[status] ?? (status < 500 ? "입력한 내용이나 선택한 조건을 처리할 수 없습니다. 바꿔서 다시 시도해 주세요." : `서버에 문제가 생겼습니다(${status}). 잠시 뒤에 다시 시도해 주세요.`);
}

export default {
  number,
  search: "검색",
  compare: "비교",
  score: "점수",
  previous: "이전",
  next: "다음",
  close: "닫기",
  retry: "다시 시도",
  failed: "요청을 처리하지 못했습니다",
  offline: "서버에 연결할 수 없습니다",
  offlineHelp: "textsim serve가 실행 중인지 확인해 주세요.",
  problem,
  serverSays: "서버가 보낸 원문",
  token: "토큰",
  tokenNeeded: "토큰이 필요합니다",
  tokenHelp: "서버를 실행한 사람에게 받은 토큰을 입력해 주세요.",
  tokenWrong: "토큰이 맞지 않습니다.",
  open: "열기",

  searchHint: "문서 검색",
  completions: "자동 완성",
  queryLimit: (limit) => `검색어는 ${number(limit)}자까지 입력할 수 있습니다.`,
  options: "필터와 설정",
  automatic: "자동",
  byPassage: "문단별로 찾기",
  allWords: "모든 단어 포함",
  collapse: "거의 같은 문서 묶기",
  syntax: "검색 연산자 사용",
  syntaxHelp: '+필수  -제외  "구절"  앞부분*\nAND  OR  NOT  ( )  항목:단어\n조건은 64개, 괄호는 16겹까지',
  sort: "정렬",
  resultsChanged: "그사이 문서가 바뀌었습니다. 다시 검색해 주세요.",
  earlierPart: "앞부분 보기",
  laterPart: "뒷부분 보기",
  previousPage: "이전 쪽",
  nextPage: "다음 쪽",
  byScore: "관련도순",
  sorts: { date: ["최신순", "오래된 순"], number: ["높은 순", "낮은 순"], text: ["가나다 역순", "가나다순"] },
  location: (written) => written?.replace(/^sheet /, "시트 ").replace(/(\w+) (\d+)$/, (whole, unit, place) => (Object.hasOwn(PLACES, unit) ? place + PLACES[unit] : whole)),
  sources: { "source.folder": "폴더", "source.type": "파일 형식" },
  clearFilters: "필터 지우기",
  from: "이상",
  to: "이하",
  since: "부터",
  until: "까지",
  exactly: "일치하는 값",
  welcome: "입력하는 대로 찾아 드립니다",
  welcomeHelp: "조사와 어미가 달라도 찾습니다. 오타나 초성(ㄱㅊㅉㄱ)도 괜찮습니다.",
  noDocuments: "색인에 문서가 없습니다",
  noDocumentsHelp: "textsim index PATH로 문서를 추가한 뒤 새로 고침해 주세요.",
  noResults: "검색 결과가 없습니다",
  noResultsHelp: "다른 단어로 검색해 보세요.",
  noResultsFiltered: "검색어와 필터를 모두 만족하는 문서가 없습니다.",
  total: (count) => `검색 결과 ${number(count)}건`,
  deepest: (limit) => `${number(limit)}건까지 넘겨 볼 수 있습니다.`,
  copies: (count) => `거의 같은 문서 ${number(count)}건`,
  moreCopies: "더 보기",
  unfold: "묶지 않고 모두 보기",
  previousMatch: "이전 일치 항목",
  nextMatch: "다음 일치 항목",
  page: (page) => `${page}쪽`,
  similarTo: "이 문서와 비슷한 문서:",
  completedTo: (query) => `‘${query}’ 검색 결과입니다.`,
  searchAsTyped: (query) => `‘${query}’ 그대로 검색`,
  corrected: (typed, near) => `‘${typed}’ 단어가 없어 ‘${near}’도 함께 검색했습니다.`,
  didYouMean: "이것을 찾으셨나요?",
  why: "점수 근거",
  moreLikeThis: "비슷한 문서",
  kinds: { morph: "형태소", bigram: "음절 쌍" },
  otherTerms: (count) => `그 밖의 ${number(count)}개`,

  firstText: "첫 번째 글 (20,000자까지)",
  secondText: "두 번째 글 (20,000자까지)",
  paste: "글을 입력하거나 붙여 넣으세요",
  comparePrompt: "두 글을 입력해 주세요",
  compareHelp: "입력하는 대로 점수와 형태소를 보여 드립니다. 글은 저장하지 않습니다.",
  example: "예문으로 해 보기",
  morphs: (count, shared) => `형태소 ${number(count)}개 중 ${number(shared)}개 공통`,
  morphsHelp: "두 글에 모두 있는 형태소는 테두리로 표시합니다. 레벤슈타인은 글자를, 나머지 척도는 형태소를 비교합니다.",
  tags: {
    Noun: "명사",
    Verb: "동사",
    Adjective: "형용사",
    Adverb: "부사",
    Determiner: "관형사",
    Exclamation: "감탄사",
    Josa: "조사",
    Eomi: "어미",
    PreEomi: "선어말 어미",
    Conjunction: "접속사",
    Modifier: "수식언",
    VerbPrefix: "접두사",
    Suffix: "접미사",
    Foreign: "외국어",
    Number: "숫자",
    KoreanParticle: "자모",
    Alpha: "로마자",
    Punctuation: "문장 부호",
    Hashtag: "해시태그",
  },
};
