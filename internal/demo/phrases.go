package demo

// A topic is what a post is about. Replies keep to it.
type topic int

const (
	wildlife topic = iota
	cooking
	travel
	software
	weather
	topics
)

// language has the names of a language's speakers, and templates of what they say. See random.expand for the braces.
type language struct {
	lang string
	// names are "id" or "id:Name".
	names, bio string
	// share introduces a link.
	share   string
	posts   [topics][]string
	replies [topics]string
}

// languages has the most used first.
var languages = []language{{
	lang:  "en",
	names: "ada bob cy dee eve finn grace hal ivy jack kit lily max nora owen pip quinn rose sam tess vic will",
	bio:   "{Birdwatcher|Baker|Cyclist|Programmer|Teacher|Photographer}, {early riser|slow reader|tea first|always on a train}.",
	share: "{Worth five minutes:|This explains a lot:|Saving this for the weekend:|Good read:|I keep sending people this:}",
	posts: [topics][]string{
		wildlife: {
			"{An otter|A kingfisher|A grey heron|A beaver} {in the mill pond|under the old bridge|by the weir|along the towpath} {this morning|at dusk|just now}! {#wildlife|#riverlife|🦦|}",
			"{Two hours|All morning|A whole flask of tea} in the hide, and {the otter|the kingfisher|the heron} turned up {as I packed the camera|the moment I left|behind me}.",
			"Counted {three|five|seven|eleven} {herons|swifts|cormorants|ducklings} on the way to work. {A record.|Spring is close.|Nobody else looked up.} {#birding|}",
			"The {otter|penguin|red panda} at the zoo {has a favourite stone|slept through our whole visit|got more photos than my wedding}.",
		},
		cooking: {
			"{Third|Fifth|Tenth} try at sourdough and it {finally rose|could stop a door|has an actual ear}. {#baking|🍞|}",
			"Tonight: {leek|pumpkin|onion|lentil} soup, {fresh bread|too much cheese|and nothing else}. {Recipe on request.|No regrets.|#cooking}",
			"The {coffee|espresso|flat white} at the {station|market|corner} café {is worth the queue|has got better|just saved my morning} {☕|#coffee|}",
		},
		travel: {
			"The {7:42|8:15|18:03} train to {Lyon|Paris|Lille|Nantes} is {delayed again|cancelled|on time, for once}. {#commute|Send snacks.|}",
			"{40|65|90} km by bike along the {canal|river|coast}, {headwind both ways|one puncture|two bakeries}. {#cycling|🚲|}",
			"Took the night train to {Nice|Toulouse|Briançon} and {slept like a log|woke up to mountains|never want to fly again}.",
		},
		software: {
			"{Shipped|Just tagged|Finally merged} the {new release|search rewrite|dark mode}. {On a Friday.|Now we wait.|Tests are green!} {#golang|#opensource|}",
			"The {outage|bug|slow query} was {DNS|a time zone|a missing index|my own code from last year}. {Of course it was.|It always is.|#debugging}",
			"Deleted {300|1,200|4,000} lines today and {everything got faster|nobody noticed|the tests still pass}. {Best kind of day.|#golang|}",
		},
		weather: {
			"{Heavy rain|Thick fog|First frost|Blue sky} over the {river|rooftops|harbour} {this morning|since dawn|again}. {#weather|}",
			"{Flood warning|Storm warning} for {tonight|the weekend}: the river is {up half a metre|over the towpath|nearly at the second step}.",
		},
	},
	replies: [topics]string{
		"{Lucky you! I only ever see ducks.|Which side of the river?|Please tell me there is a photo.|Same spot as last year, I think.}",
		"{Recipe, please!|Save me some.|Now I am hungry.|Try it with a little more salt.}",
		"{I am two carriages behind you.|Adding that to my list.|How long did it take in the end?}",
		"{Congratulations!|We had the very same thing last week.|Write it up, I would read that.}",
		"{Same here, a few streets over.|And I left the washing out.|Take care on the way home.}",
	},
}, {
	lang:  "fr",
	names: "alice bastien camille chloe:Chloé denis elodie:Élodie fanny gaspard hugo ines:Inès jules lea:Léa louis manon margaux nils odile paul remi:Rémi sophie theo:Théo zoe:Zoé",
	bio:   "{Libraire|Boulangerie et vélo|Photo et randonnée|Prof de maths|Développement web}, {toujours en retard|café sans sucre|jamais sans un livre}.",
	share: "{À lire :|Très bon article :|Je garde ça pour ce soir :|Ça vaut le détour :}",
	posts: [topics][]string{
		wildlife: {
			"{Une loutre|Un héron|Un martin-pêcheur|Un castor} {sous le vieux pont|près du moulin|au bord du canal} {ce matin|hier soir|à l'instant} ! {#nature|🦦|}",
			"{Deux heures|Toute la matinée} à l'affût pour {dix secondes|une photo floue} de {loutre|héron|renard}. {Ça valait le coup.|J'y retourne demain.}",
		},
		cooking: {
			"Ce soir, {soupe à l'oignon|gratin de courge|tarte aux poireaux} et {pain au levain|un bon fromage}. {La recette suit.|#cuisine|}",
			"Le café {du marché|de la gare|d'en bas} {vaut vraiment l'attente|a changé de torréfacteur|vient de sauver ma journée} {☕|}",
		},
		travel: {
			"Le train pour {Lyon|Bordeaux|Marseille|Rennes} a {vingt minutes de retard|encore du retard|cinq minutes d'avance}. {Patience.|#train|}",
			"{30|55|80} km à vélo le long {de la Loire|du canal|de la côte}, {vent de face|sous le soleil}. {#vélo|🚲|}",
		},
		software: {"{Mise en production|Migration|Nouvelle version} {un vendredi soir|avant le déjeuner} : {tout va bien|aucune panne|on croise les doigts}. {#golang|#opensource|}"},
		weather:  {"{Pluie battante|Brouillard épais|Grand soleil|Gros orage} sur {la ville|les quais|le port} {depuis ce matin|pour changer}. {#météo|}"},
	},
	replies: [topics]string{
		"{Quelle chance !|C'était où exactement ?|Tu as une photo ?}",
		"{La recette, s'il te plaît !|Garde-m'en une part.|J'arrive.}",
		"{Bon courage !|Je fais le même trajet demain.|Tu arrives à quelle heure ?}",
		"{Bravo à toute l'équipe !|Courageux.}", "{Pareil ici.|Et moi sans parapluie.}",
	},
}, {
	lang:  "es",
	names: "ana bruno carmen diego elena felipe irene javier lucia:Lucía mateo nuria pablo rocio:Rocío sergio",
	bio:   "{Periodista|Diseño y cerámica|Cocina de mercado|Ciclista}, {de paso por Francia|con café en la mano}.",
	share: "{Muy recomendable:|Para leer con calma:|Esto lo explica bien:}",
	posts: [topics][]string{
		wildlife: {"¡{Una nutria|Una garza|Un martín pescador} {junto al molino|bajo el puente|en el río} {esta mañana|al atardecer}! {#naturaleza|}"},
		cooking: {"Hoy toca {tortilla|sopa de lentejas|pan de masa madre}. {Con cebolla, claro.|La receta es de mi abuela.|#cocina}",
			"Primero el café, luego {los correos|todo lo demás|ya veremos} {☕|}"},
		travel:   {"El tren a {Toulouse|Barcelona|Burdeos} lleva {media hora de retraso|diez minutos parado}. {Menos mal que traje un libro.|Paciencia.}"},
		software: {"{Tres horas|Toda la tarde} buscando el error y era {una coma|la zona horaria|la caché}. {#programación|#golang|}"},
		weather:  {"{Lluvia|Niebla|Tormenta} {desde las seis|todo el día}, y yo {sin paraguas|en bicicleta}."},
	},
	replies: [topics]string{"{¡Qué suerte!|¿Hay foto?}", "{¡Qué buena pinta!|Guárdame un poco.}",
		"{¡Ánimo!|A mí me pasó ayer.}", "{Un clásico.|Siempre es eso.}", "{Aquí igual.|¡Abrígate!}"},
}, {
	lang:  "de",
	names: "anke bernd clara emil frieda greta hannes jonas lena moritz nele uwe",
	bio:   "{Radfahren|Brot backen|Vögel beobachten|Software}, {meistens draußen|nie ohne Kaffee}.",
	share: "{Lesenswert:|Gut erklärt:|Für die Mittagspause:}",
	posts: [topics][]string{
		wildlife: {"{Ein Otter|Ein Eisvogel|Ein Reiher|Ein Biber} {am Mühlbach|unter der Brücke|am Wehr}, {heute früh|mitten in der Stadt}! {#Natur|}"},
		cooking:  {"{Sauerteig|Kürbissuppe|Apfelkuchen}, {zweiter|dritter} Versuch: {endlich gelungen|außen schwarz, innen roh}. {Dazu Kaffee.|#backen|}"},
		travel: {"Der Zug nach {Straßburg|Paris|Basel} hat {zwanzig Minuten|eine Stunde} Verspätung. {Immerhin ein Sitzplatz.|#Bahn|}",
			"Mit dem Fahrrad {am Kanal entlang|durch die Weinberge}, {50|70} km {Gegenwind|Sonne} 🚲"},
		software: {"Das {Update|Release} ist draußen, und {nichts brennt|die Tests sind grün}. {Feierabend!|#opensource}"},
		weather:  {"{Regen|Nebel|Frost} seit heute Morgen, und die Straße ist {leer|spiegelglatt|ein Bach}. {#Wetter|}"},
	},
	replies: [topics]string{"{Wie schön!|Wo genau?}", "{Rezept, bitte!|Klingt gut.}", "{Gute Fahrt!|Kenne ich.}",
		"{Glückwunsch!|Stark.}", "{Hier auch.|Komm gut heim.}"},
}, {
	lang:  "pt",
	names: "beatriz caio duda joana luiz marta rafa tiago",
	bio:   "{Fotografia|Música|Cozinha}, {café e livros|saudade do mar}.",
	share: "{Vale a leitura:|Muito bom:}",
	posts: [topics][]string{
		wildlife: {"Vi {uma lontra|uma garça} {no rio|perto do moinho} {hoje cedo|ao fim da tarde}! {#natureza|}"},
		cooking:  {"{Pão de queijo|Bolo de laranja|Pão caseiro} no forno e café passado. {A casa toda cheira bem.|Quem vem?}"},
		travel:   {"{Primeira vez|De volta} em {Paris|Lyon|Nice}, e já {me perdi duas vezes|andei vinte mil passos}."},
		software: {"O erro era {um ponto e vírgula|o fuso horário}. {Duas horas da minha vida.|#golang}"},
		weather:  {"{Chuva|Frio|Vento} {o dia inteiro|de novo}. {Que saudade do sol.|Dia de ficar em casa.}"},
	},
	replies: [topics]string{"{Que sorte!|Tem foto?}", "{Quero a receita!|Estou indo.}", "{Boa viagem!|Aproveita!}",
		"{Acontece sempre.|Clássico.}", "{Aqui também.|Força!}"},
}, {
	lang:  "ja",
	names: "aoi:あおい haru:はる kenji:健二 mei:めい ren:蓮 sora:そら yui:ゆい yuki:ゆき",
	bio:   "{写真|パン作り|散歩}と{コーヒー|読書}が好きです。",
	share: "{おすすめの記事です|あとで読む|勉強になりました}",
	posts: [topics][]string{
		wildlife: {"{今朝|夕方}、{川|橋の下|水車のそば}で{カワウソ|カワセミ|アオサギ}を見ました！ {#野鳥|🦦|}"},
		cooking:  {"{初めて|久しぶりに}{パン|ケーキ}を焼きました。{コーヒーによく合います。|少し焦げたけどおいしい。}"},
		travel:   {"{パリ|リヨン|ニース}行きの電車が{遅れています|空いていて快適です}。"},
		software: {"{半日|三時間}悩んだバグの原因は{タイムゾーン|タイプミス}でした。"},
		weather:  {"{朝から|午後から}{雨|霧|雪}ですね。{傘を忘れました。|今日は家で過ごします。}"},
	},
	replies: [topics]string{"{いいなあ！|写真はありますか？}", "{おいしそう！|レシピを教えてください。}", "{お気をつけて！|よい旅を！}", "{あるあるですね。|お疲れさまでした。}",
		"{こちらも同じです。|暖かくしてくださいね。}"},
}, {
	lang:  "ar",
	names: "amal:أمل karim:كريم layla:ليلى nour:نور omar:عمر salma:سلمى",
	bio:   "أحب {القهوة|التصوير|السفر} و{الكتب|المشي}.",
	share: "{مقال يستحق القراءة|شرح جميل}",
	posts: [topics][]string{
		wildlife: {"رأيت {مالك الحزين|طائر الرفراف} قرب {النهر|الجسر القديم} {هذا الصباح|عند الغروب}!"},
		cooking:  {"{قهوة بالهيل|خبز طازج|شوربة عدس} في {يوم بارد|بداية اليوم}. لا شيء أجمل من هذا."},
		travel:   {"القطار إلى {باريس|مرسيليا|ليون} متأخر {عشرين دقيقة|مرة أخرى}."},
		software: {"بعد {ساعتين|يوم كامل} من البحث، كان الخطأ {فاصلة ناقصة|في التوقيت}."},
		weather:  {"{مطر|ضباب} منذ الصباح، و{نسيت المظلة|الشوارع هادئة}."},
	},
	replies: [topics]string{"{ما أجمله!|هل التقطت صورة؟}", "{بالهناء والشفاء!|أريد الوصفة.}", "{رحلة سعيدة!|بالسلامة.}",
		"{يحدث دائماً.|أحسنت!}", "{عندنا أيضاً.|انتبه في الطريق.}"},
}}
